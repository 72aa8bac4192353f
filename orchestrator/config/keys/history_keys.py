"""`history`, and the keys of any table."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.value_types import (
    Count,
    Text,
    about,
)

DateOrder = Literal["day_first", "month_first", "year_first"]


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSettings:
    path: Annotated[Text, about("A CSV, TSV, Excel, JSON, JSONL or Parquet file. Text may be compressed.")]
    encoding: Annotated[Text, about("Of a text file, such as `cp1252`.")] = "utf-8"
    separator: Annotated[
        Annotated[str, Meta(min_length=1, max_length=1)] | None,
        about("Between cells. By default, the one under which the header has the named columns."),
    ] = None
    sheet: Annotated[Text | None, about("By default, the one sheet that has the named columns.")] = None
    pad_short_rows: Annotated[bool, about("For a text file whose rows leave off their blank last cells.")] = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Columns:
    id: Annotated[Text | None, about("Without it, a row's id is a hash of its content.")] = None
    text: Annotated[Text, about("What the model is asked about.")]
    category: Annotated[Text | None, about("Leave out to use `history.categories`, or for one category.")] = None
    truth: Annotated[Text | None, about("The right label, list or text. Without it, nothing is matched.")] = None
    baseline: Annotated[Text | None, about("What is answered today, such as by people.")] = None
    second_trip: Annotated[Text | None, about("Yes or no: whether today's answer led to rework.")] = None
    date: Annotated[Text | None, about("When the case arrived. Scores are then shown by period.")] = None
    group: Annotated[
        Text | None, about("Such as a site. No group is split by the hold-out, and bounds allow for its likeness.")
    ] = None
    images: Annotated[Text | None, about("The paths of a case's photos, with `;` between them.")] = None
    documents: Annotated[Text | None, about("The paths of a case's documents, likewise.")] = None
    messages: Annotated[Text | None, about("The turns before the text, as a JSON list of `{role, content}`.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CategoryRule:
    category: Annotated[Text, about("Given to a row that meets every condition of this rule.")]
    column: Annotated[Text | None, about("The cell to test. By default, the text.")] = None
    pattern: Annotated[Text | None, about("A regular expression to find in it, in any case.")] = None
    longer_than: Annotated[Annotated[int, Meta(ge=0)] | None, about("In characters.")] = None
    shorter_than: Annotated[Count | None, about("In characters.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CategoryFile(TableSettings):
    id: Annotated[Text, about("Its column of row ids.")] = "id"
    category: Annotated[Text, about("Its column of categories.")] = "category"


@dataclass(frozen=True, slots=True, kw_only=True)
class Categories:
    file: Annotated[CategoryFile | None, about("A table of ids and categories. Tried first.")] = None
    rules: Annotated[tuple[CategoryRule, ...], about("Tried in order, before `columns.category`.")] = ()
    otherwise: Annotated[Text | None, about("The category of a row that gets none in any other way.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class HistorySettings(TableSettings):
    columns: Annotated[Columns, about("Which column holds what. Case and spacing do not matter.")]
    context: Annotated[dict[str, Text], about("Template variables, each with its column.")] = field(
        default_factory=dict
    )
    fields: Annotated[
        dict[str, Text], about("Further answer fields, each with its true column; scored as `match.<field>`.")
    ] = field(default_factory=dict)
    categories: Annotated[Categories, about("Categories for a history that does not record them.")] = Categories()
    truth_kind: Annotated[
        Literal["labels", "text"] | None,
        about("By default `labels`. With `text`, a right answer may be worded otherwise, so there is no `match`."),
    ] = None
    baseline_name: Annotated[Text | None, about("What reports call the baseline, such as `Rules engine`.")] = None
    truth_field: Annotated[Text | None, about("The answer's key, where each truth is a JSON object.")] = None
    list_separator: Annotated[Text | None, about("Between items. Without it, the truth is one label.")] = None
    combine_rows: Annotated[bool | None, about("Rows that share an id are one case, with all their truths.")] = None
    number_labels: Annotated[
        Literal["plain", "as_written"] | None,
        about("Whether a label such as `1,230` is the number 1230, or as written. Needed if there is one."),
    ] = None
    similar_labels: Annotated[
        Literal["different"] | None, about("Labels such as `A-1` and `A1` differ, unless `aliases` joins them.")
    ] = None
    blank_truth: Annotated[
        Literal["empty_list", "unlabelled"] | None, about("What a blank truth means. Needed if there is one.")
    ] = None
    blank_baseline: Annotated[
        Literal["empty_list", "unlabelled"] | None,
        about("What a blank baseline means. By default as `blank_truth`, or else `unlabelled`."),
    ] = None
    aliases: Annotated[
        Text | TableSettings | None,
        about("A table of superseded or equivalent labels, in columns `alias` and `label`."),
    ] = None
    files_folder: Annotated[
        Text | None, about("Where photos' and documents' paths start, and must stay. By default, the history's folder.")
    ] = None
    turns_may_name_truth: Annotated[
        bool | None, about("Production too sees earlier replies that name the right answer.")
    ] = None
    missing_values: Annotated[tuple[str, ...], about("Texts that count as blank, such as `NA`.")] = ()
    date_order: Annotated[
        DateOrder | None, about("How to read 01/02/2024. Needed if no date in the column settles it.")
    ] = None

    @property
    def free_text(self) -> bool:
        """Whether answers are prose, with a reference or with no truth at all."""
        return self.truth_kind == "text" or self.columns.truth is None
