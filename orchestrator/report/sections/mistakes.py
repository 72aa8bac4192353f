"""What each candidate gets wrong, with a link from each count to its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from orchestrator.common.labels import Aliases, label_set
from orchestrator.common.text import printable
from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Block, Section, View, section
from orchestrator.report.confusion_chart import confusion_chart
from orchestrator.report.mistake_tables import labels_table, mistakes_table, truths_table
from orchestrator.report.row_sets import Selection, counted_selections
from orchestrator.report.run_report import Report
from orchestrator.scoring.mistake_counts import mistakes_in

MOST_MISTAKES = 10
MOST_LABELS = 100
MOST_TRUTHS = 50


@dataclass(frozen=True)
class _Links:
    selections: dict[tuple[str, str], Selection] = field(default_factory=dict)

    def view(self, candidate: str, name: str, rows: Sequence[str]) -> View:
        """Labels that look alike once they are shortened get a number, so no two sets of rows share a name."""
        selection = Selection(candidate, printable(name), tuple(rows), listed=False)
        while self.selections.setdefault((candidate, selection.name), selection) != selection:
            selection = replace(selection, name=f"{printable(name)} ({len(self.selections)})")
        return View(candidate=candidate, show=selection.name)


def mistakes_section(report: Report) -> Section:
    return section("mistakes", "Mistakes", *(_blocks(report.findings, _Links()) if report.texts else ()))


def _blocks(findings: Findings, links: _Links) -> list[Block | None]:
    """Only the leading candidate's start open."""
    leaders = [name for name in findings.ranking if name in findings.leaders]
    mistakes = mistakes_in(findings.run, leaders)
    blocks: list[Block | None] = []
    for place, found in enumerate(each for each in mistakes.candidates.values() if each.mistakes):
        link = partial(links.view, found.candidate)
        table, chart = mistakes_table(found, link, most=MOST_MISTAKES), confusion_chart(found, link)
        blocks += [replace(block, folded=place > 0) for block in (table, chart) if block]
        blocks.append(replace(labels_table(found, link, most=MOST_LABELS), folded=True))
    truths = truths_table(
        mistakes.truths_to_check,
        lambda row: links.view(row.candidates[0], f"truth to check: {row.id}", [row.id]),
        MOST_TRUTHS,
    )
    return [*blocks, replace(truths, folded=True)]


def selections(findings: Findings) -> Iterator[Selection]:
    yield from counted_selections(findings)
    _blocks(findings, links := _Links())
    yield from links.selections.values()


@lru_cache(maxsize=4096)
def lacking(wanted: tuple[str, ...], given: tuple[str, ...], aliases: Aliases) -> tuple[str, ...]:
    """The items of `wanted` that are not in `given`, as scoring has it."""
    present = label_set(given, aliases)
    return tuple(item for item in wanted if present.isdisjoint(label_set([item], aliases)))
