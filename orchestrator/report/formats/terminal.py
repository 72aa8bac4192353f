"""The scorecard and the comparison, in a terminal or a pipe. Our own characters are all ASCII."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Block, Diff, Notes, Section, Table
from orchestrator.report.contents import Slot, sections_in
from orchestrator.report.formats.screen import Lines, Screen, table_lines
from orchestrator.report.run_report import Report
from orchestrator.report.sections.headline import Headline, qualified
from orchestrator.report.sections.provenance import sample_age

_VERDICT_STYLES = {"GO": "bold green", "NO-GO": "bold red", "INCONCLUSIVE": "bold yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_scorecard(findings: Findings, console: Console, *, full: bool = False) -> None:
    """With `full`, the page's other tables too: each step of arithmetic, the judge, the pairs."""
    report, layout = Report(findings), Layout(console, full=full)
    sections = sections_in(report, Slot.FULL_TERMINAL if full else Slot.TERMINAL)
    closing = layout.verdict(report.headline)
    layout.show([*layout.headline(report), *layout.sections(sections), Text(), *closing])


def print_comparison(findings: Findings, console: Console) -> None:
    report, layout = Report(findings), Layout(console, full=True)
    lines = [*layout.verdict(report.headline), *layout.sections(sections_in(report, Slot.COMPARISON))]
    if findings.comparison is None:
        lines += layout.prose("There is no earlier run to compare with.")
    layout.show([*lines, Text(), *layout.flags(report.headline), *layout.prose(sample_age(findings))])


def print_pilot(findings: Findings, console: Console) -> None:
    layout = Layout(console, full=True)
    layout.show(list(layout.sections(sections_in(Report(findings), Slot.PILOT))))


@dataclass(frozen=True)
class Layout(Screen):
    """Lays the parts of a report out as lines."""

    full: bool

    def verdict(self, headline: Headline) -> Lines:
        sandbox = self.text("SANDBOX", "bold reverse") if headline.sandbox else ""
        verdict = self.text(f"{headline.summary}:", _VERDICT_STYLES.get(headline.verdict, "bold"))
        return self.prose(sandbox, verdict, headline.sentence, headline.recommendation)

    def flags(self, headline: Headline) -> Lines:
        return [line for f in headline.flags for line in self.prose(self.text(f"{f.label}:", "bold yellow"), f.text)]

    def headline(self, report: Report) -> Iterator[Text]:
        headline = report.headline
        yield from self.prose(self.text(f"{headline.name}:", "bold"), f"{headline.about}.", *headline.signatures)
        yield from self.flags(headline)
        yield Text()
        for standing in report.leading_standings:
            style = _VERDICT_STYLES.get(standing.verdict, "bold")
            verdict = self.text(f"{qualified(standing.verdict, standing.qualifiers)}.", style)
            yield from self.prose(self.text(f"{standing.name}:", "bold"), verdict, standing.reason, *standing.caveats)

    def sections(self, sections: Iterable[Section]) -> Iterator[Text]:
        for section in sections:
            if self.full:
                yield from (Text(), self.text(section.title.upper(), "bold underline"))
            for block in section.blocks:
                if lines := self._block(block):
                    yield from (Text(), *lines)

    def _block(self, block: Block) -> Lines:
        if not isinstance(block, Notes | Diff | Table):
            return []
        titled = block.title and (self.full or isinstance(block, Table))
        lines = self.prose(self.text(block.title, "bold")) if titled else []
        if isinstance(block, Notes):
            return lines + [line for sentence in block.lines for line in self.prose(sentence)]
        if isinstance(block, Diff):
            return lines + [self.text(line, _DIFF_STYLES.get(line[:1], "")) for line in block.lines]
        # Folded tables of scores by category are many, so they keep to one line for each category.
        return lines + table_lines(self, block, full=self.full and not (block.folded and block.axis))
