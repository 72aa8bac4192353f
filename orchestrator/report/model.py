"""The one model of the report. Each form takes the parts that it has room for, and only lays them out."""

from dataclasses import dataclass
from functools import cached_property

from orchestrator.decision.findings import Findings
from orchestrator.report import categories, charts, comparisons, limits, money, operations, provenance
from orchestrator.report.blocks import Notes, Section, details, section
from orchestrator.report.categories import Scores, category_table
from orchestrator.report.checks import checks_table
from orchestrator.report.headline import Headline, headline_of
from orchestrator.report.rows import mistakes_table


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
        return section("checks", title, checks_table(self.findings), categories.unchecked_scores(self.scores))

    @property
    def categories(self) -> Section:
        scores = self.scores
        return section(
            "categories",
            "By category",
            *(category_table(scores, metric) for metric in scores.leading_metrics),
            categories.yardsticks(scores, texts=self.texts),
            categories.unscored_rows(self.findings, texts=self.texts),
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
            operations.operations_notes(findings),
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
            categories.every_score(scores),
            *(category_table(scores, metric, folded=True) for metric in scores.other_metrics),
            category_table(scores, "match", folded=True, non_empty=True),
            categories.settling_rows(self.findings),
        )

    @property
    def operations(self) -> Section:
        return section(
            "operations",
            "Operations",
            *charts.time_charts(self.scores),
            operations.operations_table(self.findings),
            charts.quality_against_cost(self.scores),
            *operations.operations_detail(self.findings),
        )

    @property
    def in_brief(self) -> Section:
        """A line or two from each of the sections that a short form leaves out."""
        findings = self.findings
        origins = " ".join(details(provenance.harness_place(findings), self.sample_age))
        lines = (
            *operations.brief_lines(findings),
            *money.money_lines(findings),
            *comparisons.reference_lines(findings),
            *operations.operations_notes(findings).lines,
            origins,
        )
        return section("brief", "In brief", operations.brief_table(findings), Notes("", lines))

    @property
    def sample_age(self) -> str:
        return provenance.sample_age(self.findings)

    @property
    def judge(self) -> Section:
        return section("judge", "The judge, checked", *comparisons.judge_blocks(self.findings))

    @property
    def pairs(self) -> Section:
        return section("pairs", "Candidates compared", *comparisons.paired_blocks(self.findings))

    @property
    def history(self) -> Section:
        changes = comparisons.reference_blocks(self.findings, texts=self.texts)
        return section("history", "Against earlier runs", *changes, comparisons.trend_table(self.scores))

    @property
    def history_in_brief(self) -> Section:
        lines = tuple(comparisons.reference_lines(self.findings))
        return section("history", "Against earlier runs", Notes("", lines))

    @property
    def provenance(self) -> Section:
        return section("provenance", "Method and provenance", *provenance.provenance_blocks(self.findings))
