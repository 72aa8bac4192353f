"""The lift over the human baseline, as money a year."""

from dataclasses import dataclass

from orchestrator.config.keys.value_keys import ValueSettings
from orchestrator.records.evidence import BASELINE, HISTORY
from orchestrator.records.readings import Value, Worth
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.measure import Measure, exact
from orchestrator.stats.series import HIGH, LOW, Number


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """From a rate to money. `sign` is 1 for `match` and -1 for `missing`, where a fall is the gain."""

    settings: ValueSettings
    baseline: Number
    sign: int = 1

    @property
    def baseline_misses(self) -> Number:
        return 1 - self.baseline if self.sign > 0 else self.baseline

    @property
    def calls_per_week(self) -> Number | None:
        """The calls that the rates apply to: stated, or implied by today's counted misses."""
        value = self.settings
        if value.misses_per_week is None:
            return exact(value.calls_per_week) * exact(value.share_of_calls or 1)
        return exact(value.misses_per_week) / self.baseline_misses if self.baseline_misses else None

    @property
    def per_unit(self) -> Number | None:
        """Money a year for a lift of 1."""
        calls = self.calls_per_week
        return calls and calls * exact(self.settings.cost_per_miss) * exact(self.settings.weeks_per_year)

    def rate_worth(self, amount: float | None) -> float | None:
        """The rate at which a year is worth `amount`."""
        if amount is None or not self.per_unit:
            return None
        return float(self.baseline + self.sign * exact(amount) / self.per_unit)


def stated_baseline(settings: ValueSettings | None, metric: str) -> float | None:
    """People's rate as the configuration gives it, if it does."""
    return {"match": settings.baseline, "missing": settings.baseline_missing}.get(metric) if settings else None


def annual_value(run: Run, candidate: str, settings: ValueSettings) -> Measure:
    found = _lift(run, candidate, "match", settings)
    if found is None or not (per_unit := found[1].per_unit):
        return Measure.unknown(run.series(candidate, "match"), "the baseline has no misses to scale")
    return found[0].linear(times=per_unit)


def value_of(run: Run, candidate: str, settings: ValueSettings) -> Value | None:
    if (from_match := _worth(run, candidate, "match", settings)) is None:
        return None
    return Value(
        currency=settings.currency,
        investment=settings.investment,
        from_match=from_match,
        from_missing=_worth(run, candidate, "missing", settings),
    )


def _lift(run: Run, candidate: str, metric: str, settings: ValueSettings) -> tuple[Measure, Conversion] | None:
    """Paired with the baseline on the same rows where the history has one; otherwise over a constant."""
    sign, stated = 1 if metric == "match" else -1, stated_baseline(settings, metric)
    ours = run.series(candidate, metric)
    if run.find(BASELINE, metric, HISTORY):
        theirs = run.series(BASELINE, metric, HISTORY)
        baseline = theirs.mean(HIGH if sign > 0 else LOW)
        lift = Measure.mean(ours.minus(theirs)).linear(times=sign)
    elif stated is not None:
        baseline = exact(stated)
        lift = Measure.mean(ours).linear(times=sign, plus=-sign * baseline)
    else:
        return None
    conversion = Conversion(settings=settings, baseline=baseline, sign=sign)
    # No more of today's misses can be avoided than there are.
    return lift.at_most(conversion.baseline_misses) if settings.misses_per_week else lift, conversion


def _worth(run: Run, candidate: str, metric: str, settings: ValueSettings) -> Worth | None:
    found = _lift(run, candidate, metric, settings)
    if found is None:
        return None
    lift, conversion = found
    if not (calls := conversion.calls_per_week) or not (per_unit := conversion.per_unit):
        return None
    return Worth(
        metric=metric,
        baseline=float(conversion.baseline),
        baseline_measured=run.find(BASELINE, metric, HISTORY) is not None,
        lift=lift.reading(),
        annual=lift.linear(times=per_unit).reading(),
        break_even=conversion.rate_worth(settings.investment),
        calls_per_week=float(calls),
        per_point=float(per_unit) / 100,
    )
