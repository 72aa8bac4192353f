"""What every section and every form of a report is made from."""

from dataclasses import dataclass
from functools import cached_property

from orchestrator.decision.checks import sign_of
from orchestrator.decision.findings import Findings
from orchestrator.decision.ranking import is_crowded
from orchestrator.records.comparisons import Summary
from orchestrator.records.evidence import BASELINE
from orchestrator.records.readings import Reading
from orchestrator.records.verdict import CheckResult
from orchestrator.report.sections.headline import Headline, Standing, headline_of


@dataclass(frozen=True)
class Report:
    """Without `texts`, no part holds a row's text, a truth, an answer, an explanation or a prompt."""

    findings: Findings
    texts: bool = True

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.findings)

    @cached_property
    def headline(self) -> Headline:
        return headline_of(self.findings, texts=self.texts)

    @cached_property
    def leading_standings(self) -> list[Standing]:
        """Those told in full at the top. In a crowded field, only the first, and any that AWS would not run."""
        standings = self.headline.standings
        if not is_crowded(self.findings.verdict):
            return list(standings)
        first = [standing for standing in standings if standing.name == self.findings.ranking[0]]
        return first + [other for other in standings if other.verdict == "NOT-EVALUATED" and other not in first]


@dataclass(frozen=True)
class Scores:
    """A run's summaries and checks, indexed."""

    findings: Findings

    @cached_property
    def summaries(self) -> dict[tuple[str, str, str, str | None, bool], Summary]:
        return {(s.candidate, s.source, s.metric, s.category, s.non_empty): s for s in self.findings.summaries}

    @cached_property
    def checks(self) -> dict[tuple[str, str, str | None], CheckResult]:
        """Of two bars on one figure, the stricter."""
        results = self.findings.verdict.candidates
        checks = [(name, check) for name, result in results.items() for check in result.checks if not check.regression]
        checks.sort(key=lambda pair: pair[1].threshold * sign_of(pair[1]))
        return {(name, check.metric, check.category): check for name, check in checks}

    @cached_property
    def leading_metrics(self) -> list[str]:
        """Those with a floor for each category; failing that, `match`."""
        return list(dict.fromkeys(metric for _, metric, category in self.checks if category is not None)) or ["match"]

    @cached_property
    def other_metrics(self) -> list[str]:
        metrics = dict.fromkeys(s.metric for s in self.findings.summaries if s.candidate != BASELINE)
        return [metric for metric in metrics if metric not in self.leading_metrics]

    def threshold(self, metric: str) -> float | None:
        """The bar for the traffic as a whole."""
        return next((check.threshold for (_, *key), check in self.checks.items() if key == [metric, None]), None)

    def summary(self, candidate: str, metric: str, category: str | None, *, non_empty: bool = False) -> Summary | None:
        """From the source that checks read."""
        source = "baseline" if candidate == BASELINE else self.findings.run.config.source_of(metric, candidate)
        return self.summaries.get((candidate, source, metric, category, non_empty))

    def reading(self, candidate: str, metric: str, category: str | None) -> Reading | None:
        return self.checks.get((candidate, metric, category)) or self.summary(candidate, metric, category)
