"""The run down to the row: each answer beside its scores, and the commonest mistakes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from orchestrator.common.labels import Aliases, label_set
from orchestrator.decision.findings import Findings
from orchestrator.records.evidence import Answer
from orchestrator.records.rows import Row
from orchestrator.report.blocks import Cell, Section, Table, View, section
from orchestrator.report.phrases import shortened
from orchestrator.report.run_report import Report
from orchestrator.report.sections.side_by_side import difference_name, disagreement_name

COMMONEST = 3
ITEM_LENGTH = 60


@dataclass(frozen=True)
class Selection:
    """Rows of one candidate that some table counts, under the name by which its `View` asks for them."""

    candidate: str
    name: str
    rows: tuple[str, ...]


def mistakes_section(report: Report) -> Section:
    return section("mistakes", "Mistakes", mistakes_table(report.findings) if report.texts else None)


def selections(findings: Findings) -> Iterator[Selection]:
    for agreement in findings.agreements:
        if agreement.category is None:
            yield Selection(agreement.candidate, disagreement_name(agreement), agreement.disagreements)
    named = [(difference_name(difference), difference) for difference in findings.differences]
    if comparison := findings.comparison:
        changes = (difference for change in comparison.candidates for difference in change.differences)
        named += [(difference_name(change, reference=comparison.reference), change) for change in changes]
    for name, difference in named:
        if difference.category is None:
            yield Selection(difference.candidate, name, difference.worse + difference.better)


@lru_cache(maxsize=4096)
def lacking(wanted: tuple[str, ...], given: tuple[str, ...], aliases: Aliases) -> tuple[str, ...]:
    """The items of `wanted` that are not in `given`, as scoring has it."""
    present = label_set(given, aliases)
    return tuple(item for item in wanted if present.isdisjoint(label_set([item], aliases)))


def mistakes_table(findings: Findings) -> Table:
    run = findings.run
    answers = {name: found.answers for name in run.evaluated if (found := run.find(name, "match"))}
    aliases = run.config.alias_keys
    lists = run.config.settings.history.list_separator is not None

    def cell(name: str, category: str, rows: list[Row]) -> Cell:
        given = ((row, answers[name][row.id]) for row in rows if row.id in answers[name])
        counts = Counter(mistake for row, answer in given for mistake in _mistakes(row, answer, aliases, lists=lists))
        if not counts:
            return Cell("none")
        first, *others = (f"{mistake} ({count:,})" for mistake, count in counts.most_common(COMMONEST))
        return Cell(first, tuple(others), view=View(candidate=name, category=category, show="failures"))

    rows = tuple(
        (Cell(category), *(cell(name, category, rows) for name in answers))
        for category, rows in run.sample.by_category.items()
        if answers
    )
    return Table(title="The commonest mistakes", columns=("Category", *answers), rows=rows, kind="text")


def _mistakes(row: Row, answer: Answer, aliases: Aliases, *, lists: bool) -> Iterable[str]:
    if answer.problem:
        return [f"answer {answer.problem}"]
    if answer.items == row.truth:
        return []
    missing, extra = (
        [shortened(item, ITEM_LENGTH) for item in lacking(*pair, aliases)]
        for pair in ((row.truth, answer.items), (answer.items, row.truth))
    )
    if not lists and len(missing) == len(extra) == 1:
        return [f"{extra[0]} instead of {missing[0]}"]
    return [*(f"missing {item}" for item in missing), *(f"extra {item}" for item in extra)]
