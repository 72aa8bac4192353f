"""What the whole history showed at the draw that bears on every score."""

from collections.abc import Iterable, Iterator

from orchestrator.common.labels import likeness_key, plain_number
from orchestrator.common.look_alikes import look_alikes
from orchestrator.common.text import counted
from orchestrator.common.wording import percent
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.records.rows import RepeatedId, Sample


def history_warnings(history: HistorySettings, sample: Sample) -> Iterator[str]:
    """A new draw refuses look-alike names and formatted numbers, but a format 1 sample may have them."""
    census = sample.census
    if conflicts := census.conflicts:
        advice = "" if history.combine_rows else f" {_how_to_combine(conflicts.repeated)}"
        yield (
            f"Equal texts have different truths in {conflicts.rows:,} of the history's rows "
            f"({counted(conflicts.texts, 'text')}), so no model can match more than "
            f"{percent(min(conflicts.ceiling, 0.9999))} of the traffic.{advice}"
        )
    if (unjoined := census.unjoined) and history.categories.file:
        yield (
            f"{history.categories.file.path} has {counted(unjoined.ids, 'id')} that the history lacks, such as "
            f'"{unjoined.example}", and gives no category to {counted(unjoined.rows, "row")}. Has a spreadsheet '
            "changed its ids?"
        )
    if pair := _look_alikes(sample.by_category):
        yield f"The categories {pair} are judged apart. If they are one, mend the history or use `sample.pool`."
    if history.free_text:
        return
    labels = sorted({label for row in sample.rows for label in row.truth})
    if not (history.aliases or history.similar_labels) and (pairs := look_alikes(labels)):
        label, twin = next(iter(pairs.items()))
        yield (
            f'The labels "{twin[:80]}" and "{label[:80]}" are scored apart. If they are one, mend the history or use '
            "`history.aliases`."
        )
    if not history.number_labels and (number := next((n for n in labels if plain_number(n) != n), None)):
        yield (
            f'Truths are compared as text, so only an answer written as "{number}" matches that label. If a '
            "spreadsheet has formatted the numbers, set `history.number_labels: plain`."
        )


def _how_to_combine(repeated: RepeatedId | None) -> str:
    if repeated is None:
        return (
            'If one id repeats with a row for each label, as in "WO1,pump leaks,MS-100" and "WO1,pump leaks,GK-110", '
            "name its column in `history.columns.id` and set `history.combine_rows: true`."
        )
    return (
        f'Rows {repeated.rows[0]} and {repeated.rows[1]} both have "{repeated.id}" in "{repeated.column}". If such '
        "rows are one case, name that column in `history.columns.id` and set `history.combine_rows: true`."
    )


def _look_alikes(names: Iterable[str]) -> str | None:
    """Two names that differ only in typography or a closing mark, in quotes."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(likeness_key(name), name)) != name:
            return f'"{other[:80]}" and "{name[:80]}"'
    return None
