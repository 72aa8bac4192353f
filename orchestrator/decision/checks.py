"""A criterion as single tests, and the two rules that settle each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.metrics.metric import Metric
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.rows import Stratum
from orchestrator.records.verdict import CheckResult, Decision, Direction, Outcome
from orchestrator.stats.flips import chance_of_loss
from orchestrator.stats.measure import Measure, exact
from orchestrator.stats.series import LOW, Number, Series

LEAST_ROWS = 2
"""A category with fewer scored rows than this supports no GO."""

P95 = Fraction(95, 100)


@dataclass(frozen=True, kw_only=True)
class Bar:
    """One metric against one threshold, for one category or (None) for the whole.

    A `regression` bar is on the change from the reference run: zero, or the margin allowed.
    """

    metric: Metric
    category: str | None
    threshold: Fraction
    regression: bool = False

    @property
    def direction(self) -> Direction:
        return "at_least" if self.metric.higher_is_better else "at_most"

    @property
    def level(self) -> Fraction | None:
        """The share of good rows that just meets it: a ceiling is turned over, and a p95 asks for 95% quick calls."""
        if self.regression or self.metric.kind not in ("mean", "p95"):
            return None
        return P95 if self.metric.kind == "p95" else turned(self.metric, self.threshold)

    @property
    def sequential(self) -> bool:
        """Whether it is tried at each wave. Any other is tried once, on the rows at which the candidate stops."""
        return self.metric.kind != "point" and not self.regression and not self.metric.reviewed

    def cleared_by(self, value: Number) -> bool:
        limit = self.threshold if isinstance(value, Fraction) else float(self.threshold)
        return value >= limit if self.metric.higher_is_better else value <= limit

    def outcome(self, low: Number, high: Number) -> Outcome:
        """Pass if all of the range clears the bar, fail if none of it does."""
        ends = (self.cleared_by(low), self.cleared_by(high))
        return "pass" if all(ends) else "open" if any(ends) else "fail"


@dataclass(frozen=True, kw_only=True)
class Alphas:
    """The error rate allowed to each kind of claim.

    A GO needs every check to pass, so it is corrected only for the `k` candidates picked among. A NO-GO
    needs just one of `m` checks to fail, and a regression one of `c`, so those are corrected for that.
    """

    go: float
    no_go: float
    regression: float

    @classmethod
    def of(cls, criterion: Criterion, bars: Sequence[Bar], k: int) -> Alphas:
        m = sum(bar.metric.kind in ("mean", "p95") and not bar.regression for bar in bars)
        c = sum(bar.regression for bar in bars)
        alpha = criterion.alpha
        return cls(go=alpha / k, no_go=alpha / max(m, 1), regression=alpha / max(c, 1))


def turned(metric: Metric, value: Fraction) -> Fraction:
    """A mean as a share of good rows."""
    share = value / exact(metric.top)
    return share if metric.higher_is_better else 1 - share


def bars_of(criterion: Criterion, strata: Sequence[Stratum]) -> list[Bar]:
    """Each check's bar for the whole, then its floor for every category that is not exempt."""
    judged = [stratum.category for stratum in strata if not stratum.exempt]
    bars = []
    for check in criterion.checks:
        metric = metric_named(check.metric)
        if metric.higher_is_better:
            whole, each, margin = check.at_least, check.each_category_at_least, -(check.margin or 0)
        else:
            whole, each, margin = check.at_most, check.each_category_at_most, check.margin or 0
        if whole is not None:
            bars.append(Bar(metric=metric, category=None, threshold=exact(whole)))
        if each is not None:
            bars += [Bar(metric=metric, category=category, threshold=exact(each)) for category in judged]
        if check.no_regression:
            slices = [None, *judged] if check.no_regression == "each_category" else [None]
            bars += [Bar(metric=metric, category=c, threshold=exact(margin), regression=True) for c in slices]
    return bars


def estimate_outcome(bar: Bar, measure: Measure, alphas: Alphas) -> Outcome:
    if bar.regression:
        return _regression_outcome(bar, measure, alphas)
    return bar.outcome(measure.low, measure.high)


def confidence_outcome(bar: Bar, measure: Measure, alphas: Alphas, growth: float = 1) -> Outcome:
    if bar.regression:
        return _regression_outcome(bar, measure, alphas)
    if (estimated := bar.outcome(measure.low, measure.high)) == "open":
        return "open"
    alpha = alphas.go if estimated == "pass" else alphas.no_go
    return estimated if bar.outcome(*measure.interval(alpha, growth)) == estimated else "open"


def decision_of(outcomes: Sequence[Outcome]) -> Decision:
    if "fail" in outcomes:
        return "NO-GO"
    return "GO" if outcomes and "open" not in outcomes else "INCONCLUSIVE"


def sign_of(check: CheckResult) -> int:
    """1 where higher is better, and -1 where lower is."""
    return 1 if check.direction == "at_least" else -1


def gate_outcome(bar: Bar, change: Series, alpha: float) -> Outcome:
    """A drop that the flipped rows show fails. With a margin, only ruling out a drop of that size passes."""
    if bar.threshold and bar.outcome(*change.mean_bounds(alpha)) == "pass":
        return "pass"
    weighted = [float(change.shares[c]) * rows[LOW] / rows[LOW].size for c, rows in change.groups.items()]
    changes = np.concatenate(weighted)
    if chance_of_loss(changes if bar.metric.higher_is_better else -changes) <= alpha:
        return "fail"
    return "open" if bar.threshold else "pass"


def _regression_outcome(bar: Bar, measure: Measure, alphas: Alphas) -> Outcome:
    """The same under both rules, and open if it turns on how the unscored rows would have scored."""
    if measure.bounds is None:
        return "open"
    lowest, highest = (gate_outcome(bar, change, alphas.regression) for change in measure.series.extremes())
    return lowest if lowest == highest else "open"
