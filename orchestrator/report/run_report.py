"""What every section and every form of a report is made from."""

from dataclasses import dataclass
from functools import cached_property

from orchestrator.decision.checks import sign_of
from orchestrator.decision.findings import Findings
from orchestrator.decision.ranking import is_crowded
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.evidence import BASELINE
from orchestrator.records.readings import Reading
from orchestrator.records.results.comparisons import Summary
from orchestrator.records.verdict import CheckResult
from orchestrator.report.blocks import View
from orchestrator.report.headline import Headline, Standing, headline_of
from orchestrator.report.row_sets import deciding_name, difference_view


@dataclass(frozen=True)
class Report:
    """A run's findings, as one form of report may show them.

    Without `texts`, no part holds a row's text, a truth, an answer, an explanation or a prompt.
    """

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
        standings = sorted(self.headline.standings, key=lambda standing: self.findings.ranking.index(standing.name))
        if not is_crowded(self.findings.verdict):
            return standings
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
        """Those with a floor for each category; failing that, the leading one."""
        floored = dict.fromkeys(metric for _, metric, category in self.checks if category is not None)
        return list(floored) or [self.findings.run.config.leading_metric]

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
        """As it was decided, if a check read it."""
        check = self.checks.get((candidate, metric, category))
        return check.as_decided() if check and check.rows else self.summary(candidate, metric, category)

    def view(self, candidate: str, check: CheckResult) -> View | None:
        """The rows that a check read; for a regression check, those that have changed."""
        metric, category = check.metric, check.category
        if metric_named(metric).kind != "mean" or not (measured := self.summary(candidate, metric, category)):
            return None
        if check.regression:
            return self._changes.get((candidate, metric, category))
        if check.rows == measured.rows:
            return View(candidate=candidate, metric=metric, category=category)
        show = deciding_name(check)
        return View(candidate=candidate, metric=metric, category=category, show=show) if check.rows else None

    @cached_property
    def _changes(self) -> dict[tuple[str, str, str | None], View]:
        if (comparison := self.findings.comparison) is None:
            return {}
        found = (d for change in comparison.candidates for d in change.differences if d.better or d.worse)
        return {(d.candidate, d.metric, d.category): difference_view(d, comparison.reference) for d in found}
