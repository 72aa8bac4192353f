"""The scorecard and the comparison, in a terminal or a pipe. Our own characters are all ASCII."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from orchestrator.common.text import counted
from orchestrator.decision.findings import Findings
from orchestrator.decision.ranking import MOST_UNRANKED
from orchestrator.report.blocks import Block, Diff, Notes, Section, Table
from orchestrator.report.contents import Slot, sections_in
from orchestrator.report.formats.screen import Lines, Screen, table_lines
from orchestrator.report.headline import Headline, Standing, qualified
from orchestrator.report.key_points import KeyPoint
from orchestrator.report.next_step import command_line
from orchestrator.report.run_report import Report
from orchestrator.report.sections.provenance import sample_age

VERDICT_LINES = 20
"""With two lines on where the rest is, a gap and the prompt, they fill a terminal of 24."""

_TONE_STYLES = {"yes": "bold green", "no": "bold red", "wait": "bold yellow", "none": "bold"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_verdict(findings: Findings, console: Console, options: Sequence[str] = ()) -> None:
    """One screen: the verdict, why, and the next command, which ends with `options`. Flags shrink to fit."""
    report, layout = Report(findings), Layout(console, full=False, options=options)
    headline = report.headline
    opening = [*layout.verdict(headline), *layout.standings(report.leading_standings[:MOST_UNRANKED])]
    if (others := len(headline.standings) - len(report.leading_standings[:MOST_UNRANKED])) > 0:
        opening += layout.prose(f"The report ranks {counted(others, 'other candidate')}.")
    brief = [point for point in headline.points if point.brief]
    named = (
        layout.prose("Read in the report:", ", ".join(flag.label for flag in headline.flags)) if headline.flags else []
    )
    flags = layout.flags(headline)
    for notes, points in ((flags, headline.points), (flags, brief), (named, brief)):
        if len(lines := [*opening, *notes, Text(), *layout.points(points)]) <= VERDICT_LINES:
            break
    layout.show(lines)


def print_scorecard(findings: Findings, console: Console, *, full: bool = False, options: Sequence[str] = ()) -> None:
    """With `full`, the page's other tables too: each step of arithmetic, the judge, the pairs."""
    report, layout = Report(findings), Layout(console, full=full, options=options)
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
    options: Sequence[str] = ()

    def verdict(self, headline: Headline) -> Lines:
        sandbox = self.text("SANDBOX", "bold reverse") if headline.sandbox else ""
        verdict = self.text(f"{headline.summary}:", _TONE_STYLES[headline.tone])
        return self.prose(sandbox, verdict, headline.sentence)

    def flags(self, headline: Headline) -> Lines:
        return [line for f in headline.flags for line in self.prose(self.text(f"{f.label}:", "bold yellow"), f.text)]

    def headline(self, report: Report) -> Iterator[Text]:
        headline = report.headline
        yield from self.prose(self.text(f"{headline.name}:", "bold"), f"{headline.about}.")
        yield from self.flags(headline)
        yield Text()
        yield from self.standings(report.leading_standings)
        yield from self.points(headline.points)

    def standings(self, standings: Iterable[Standing]) -> Iterator[Text]:
        for standing in standings:
            style = _TONE_STYLES[standing.tone]
            verdict = self.text(f"{qualified(standing.verdict, standing.qualifiers)}.", style)
            yield from self.prose(self.text(f"{standing.name}:", "bold"), verdict, standing.plain)

    def points(self, points: Iterable[KeyPoint]) -> Iterator[Text]:
        """The one with a command comes last."""
        for point in sorted(points, key=lambda point: bool(point.command)):
            yield from self.prose(self.text(point.label, "bold"), point.text)
            if point.command:
                yield from self.command(point.command)

    def command(self, arguments: Sequence[str]) -> Lines:
        """A path among the options is never wrapped, so that it can be pasted."""
        line = self.text(f"  {command_line((*arguments, *self.options))}", "bold")
        return [line] if self.options else self.wrap(line, self.console.width)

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
