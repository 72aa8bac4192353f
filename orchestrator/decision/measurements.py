"""Everything that can be measured on one candidate, by the name that a check gives it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

from orchestrator.decision.checks import Bar
from orchestrator.economics.meter import Meter
from orchestrator.economics.operations import cost_of, cost_per_call, operations_of
from orchestrator.economics.quota_demand import Load, load_of, quota_share
from orchestrator.economics.value import annual_value
from orchestrator.metrics.metric import Metric
from orchestrator.records.caveats import Caveat
from orchestrator.records.evidence import Evidence
from orchestrator.records.jobs import NO_TARGET
from orchestrator.records.readings import Cost, Operations
from orchestrator.scoring.carried_marks import CarriedMarks, correction_for
from orchestrator.scoring.judge_correction import Correction, judge_reviews
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.differences import difference
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import Series

LIST_PRICE_MARGIN = 0.2
"""A list price can be out of date, so a cost passes on one only if it would pass this much higher."""


@dataclass(frozen=True)
class Measurements:
    run: Run
    candidate: str
    _series: dict[tuple[str, bool], Series] = field(default_factory=dict)

    @cached_property
    def meter(self) -> Meter:
        run, name = self.run, self.candidate
        return Meter(
            run.asked(run.metered(name)),
            run.config.candidate(name),
            run.targets.get(name, NO_TARGET),
            run.attempts.get(name, ()),
        )

    @cached_property
    def load(self) -> Load | None:
        return load_of(self.meter, self.run.config.settings)

    @cached_property
    def corrections(self) -> dict[str, Correction | CarriedMarks | None]:
        """For each judge's metric that people must check; None until they have."""
        reviews = judge_reviews(self.run.config)
        return {metric: correction_for(self.run, self.candidate, metric, review) for metric, review in reviews.items()}

    def operations(self) -> Operations | None:
        """None for a run without a harness, or a candidate that never reached it."""
        answers = self._metered_answers
        return operations_of(self.meter, self.load, answers, self.run.config.settings) if answers else None

    def cost(self) -> Cost | None:
        """That part of the `operations` alone."""
        return cost_of(self.meter, self.run.config.settings) if self._metered_answers else None

    @property
    def _metered_answers(self) -> Evidence | None:
        return self.run.metered(self.candidate) if self.run.attempts.get(self.candidate) else None

    def measure(self, bar: Bar) -> Measure:
        run, metric, value = self.run, bar.metric.name, self.run.config.settings.value
        if why := self._why_not_called(bar.metric):
            return Measure.unknown(Series.of(run.sample, {}).only(bar.category), why)
        if metric == "cost_per_call":
            return self._cost(bar)
        if metric == "quota_share":
            return quota_share(self.meter, self.load)
        if metric == "annual_value" and value:
            return annual_value(run, self.candidate, value)
        if bar.metric.reviewed and (why := self._why_unreviewed(metric)):
            return Measure.unknown(self.series(metric).only(bar.category), why)
        if bar.regression and (why := self._why_no_change(metric)):
            return Measure.unknown(self.series(metric).only(bar.category), why)
        if not bar.regression and (correction := self.corrections.get(metric)):
            return correction.measure(bar.category)
        series = self.series(metric, change=bar.regression).only(bar.category)
        return Measure.p95(series) if bar.metric.kind == "p95" else Measure.mean(series)

    def series(self, metric: str, *, change: bool = False) -> Series:
        """A metric's rows; with `change`, less the same rows of the reference run."""
        if (metric, change) not in self._series:
            self._series[metric, change] = self._change(metric) if change else self._level(metric)
        return self._series[metric, change]

    def _cost(self, bar: Bar) -> Measure:
        cost, rates = (
            cost_per_call(self.meter, bar.category, self.run.config.settings),
            self.meter.candidate.settings.usd_per_million,
        )
        dearest = cost.high * (1 + LIST_PRICE_MARGIN)
        if rates and rates.listed_by and bar.cleared_by(cost.high) and not bar.cleared_by(dearest):
            return replace(cost, high=dearest, caveat=Caveat("near_list_price", figure=LIST_PRICE_MARGIN))
        return cost

    def _level(self, metric: str) -> Series:
        if metric == "latency_p95":
            return Series.of(self.meter.sample, self.meter.seconds(lambda a: a.elapsed), top=math.inf)
        if metric == "ttft_p95":
            return Series.of(self.meter.sample, self.meter.seconds(lambda a: a.first_token), top=math.inf)
        return self.run.series(self.candidate, metric)

    def _change(self, metric: str) -> Series:
        run, name = self.run, self.candidate
        return difference(run.sample, metric, run.find(name, metric), run.reference_evidence(name, metric))

    def _why_not_called(self, metric: Metric) -> Caveat | None:
        config = self.run.config
        if "harness" not in metric.needs or self.candidate in config.models:
            return None
        if not config.metered_source(self.candidate):
            return Caveat("no_calls")
        return None if metric.of_any_call else Caveat("only_for_models")

    def _why_unreviewed(self, metric: str) -> Caveat | None:
        if self.run.find(self.candidate, metric) is None:
            return Caveat("no_review")
        needed = min(self.run.config.review_rows(metric), len(self.run.sample.rows))
        return Caveat("review_too_small", count=needed) if self.series(metric).rows < needed else None

    def _why_no_change(self, metric: str) -> Caveat | None:
        run = self.run
        absent = None if run.counterpart(self.candidate) else Caveat("no_counterpart")
        return run.why_unpaired() or run.why_incomparable(metric) or absent
