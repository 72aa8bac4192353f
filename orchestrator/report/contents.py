"""The one model of the report. Each form takes the parts that it has room for, and only lays them out."""

from dataclasses import dataclass
from functools import cached_property

from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Notes, Section, details, section
from orchestrator.report.sections import (
    calls_and_cost,
    category_scores,
    charts,
    limits,
    money,
    provenance,
    side_by_side,
)
from orchestrator.report.sections.category_scores import Scores, category_table
from orchestrator.report.sections.criterion import checks_table
from orchestrator.report.sections.headline import Headline, headline_of
from orchestrator.report.sections.mistakes import mistakes_table


@dataclass(frozen=True)
class Report:
    """Without `texts`, no part holds a row's text, a truth, an answer, an explanation or a prompt.

    A part is worked out when a form asks for it. A section with nothing to say has no blocks.
    """

    findings: Findings
    texts: bool = True

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.findings)

    @cached_property
    def headline(self) -> Headline:
        return headline_of(self.findings, texts=self.texts)

    @property
    def decision(self) -> tuple[Section, ...]:
        """With the headline, and less what is folded, these are the one- or two-page decision document."""
        return self.categories, self.checks, self.money, self.limits

    @property
    def checks(self) -> Section:
        title = "Against the criterion" if self.findings.verdict.verdict else "For all traffic"
        return section("checks", title, checks_table(self.findings), category_scores.unchecked_scores(self.scores))

    @property
    def categories(self) -> Section:
        scores = self.scores
        return section(
            "categories",
            "By category",
            *(category_table(scores, metric) for metric in scores.leading_metrics),
            category_scores.yardsticks(scores, texts=self.texts),
            category_scores.unscored_rows(self.findings, texts=self.texts),
        )

    @property
    def money(self) -> Section:
        return section("money", "Money", money.money_table(self.findings), *money.money_steps(self.findings))

    @property
    def limits(self) -> Section:
        findings = self.findings
        return section(
            "limits",
            "What this run could not test",
            limits.untested_link(findings),
            limits.conditions(findings),
            limits.other_limits(findings),
            calls_and_cost.operations_notes(findings),
        )

    @property
    def mistakes(self) -> Section:
        return section("mistakes", "Mistakes", mistakes_table(self.findings) if self.texts else None)

    @property
    def other_scores(self) -> Section:
        scores = self.scores
        return section(
            "scores",
            "Other scores",
            category_scores.every_score(scores),
            *(category_table(scores, metric, folded=True) for metric in scores.other_metrics),
            category_table(scores, "match", folded=True, non_empty=True),
            category_scores.settling_rows(self.findings),
        )

    @property
    def operations(self) -> Section:
        return section(
            "operations",
            "Operations",
            *charts.time_charts(self.scores),
            calls_and_cost.operations_table(self.findings),
            charts.quality_against_cost(self.scores),
            *calls_and_cost.operations_detail(self.findings),
        )

    @property
    def in_brief(self) -> Section:
        """A line or two from each of the sections that a short form leaves out."""
        findings = self.findings
        origins = " ".join(details(provenance.harness_place(findings), self.sample_age))
        lines = (
            *calls_and_cost.brief_lines(findings),
            *money.money_lines(findings),
            *side_by_side.reference_lines(findings),
            *calls_and_cost.operations_notes(findings).lines,
            origins,
        )
        return section("brief", "In brief", calls_and_cost.brief_table(findings), Notes("", lines))

    @property
    def sample_age(self) -> str:
        return provenance.sample_age(self.findings)

    @property
    def judge(self) -> Section:
        return section("judge", "The judge, checked", *side_by_side.judge_blocks(self.findings))

    @property
    def pairs(self) -> Section:
        return section("pairs", "Candidates compared", *side_by_side.paired_blocks(self.findings))

    @property
    def history(self) -> Section:
        changes = side_by_side.reference_blocks(self.findings, texts=self.texts)
        return section("history", "Against earlier runs", *changes, side_by_side.trend_table(self.scores))

    @property
    def history_in_brief(self) -> Section:
        lines = tuple(side_by_side.reference_lines(self.findings))
        return section("history", "Against earlier runs", Notes("", lines))

    @property
    def provenance(self) -> Section:
        return section("provenance", "Method and provenance", *provenance.provenance_blocks(self.findings))
