"""The lift over the human baseline, as money a year."""

from dataclasses import dataclass
from fractions import Fraction

from orchestrator.config.keys.value_keys import ValueSettings
from orchestrator.records.caveats import Caveat
from orchestrator.records.evidence import BASELINE, HISTORY
from orchestrator.records.readings import Cost, Value, Worth
from orchestrator.records.rows import Census
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.differences import difference, shared_scope
from orchestrator.stats.measure import Measure, exact
from orchestrator.stats.series import HIGH, LOW, Number, Series


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """From a rate to money. `sign` is 1 for `match` and -1 for `missing`, where a fall is the gain.

    `second_trips` is the history's own count of misses, for a week.
    """

    settings: ValueSettings
    baseline: Number
    sign: int = 1
    second_trips: Number | None = None

    @property
    def baseline_misses(self) -> Number:
        return 1 - self.baseline if self.sign > 0 else self.baseline

    @property
    def scaled_misses(self) -> Number | None:
        """The misses a week that fall in step with wrong answers. With None, each wrong answer is one miss."""
        # Where people never lack an item there is nothing to scale, and each that a draft lacks still costs.
        if self.sign < 0 and not self.baseline:
            return None
        if self.settings.misses_per_week:
            return exact(self.settings.misses_per_week)
        wrong_answers = stated_calls(self.settings) * self.baseline_misses
        return self.second_trips if self.second_trips is not None and self.second_trips < wrong_answers else None

    @property
    def calls_per_week(self) -> Number | None:
        """The calls that the rates apply to: stated, or implied by today's counted misses."""
        if (misses := self.scaled_misses) is None:
            return stated_calls(self.settings)
        return misses / self.baseline_misses if self.baseline_misses else None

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


def stated_calls(settings: ValueSettings) -> Fraction:
    """The calls a week that the history stands for."""
    return exact(settings.calls_per_week) * exact(settings.share_of_calls or 1)


def stated_baseline(settings: ValueSettings | None, metric: str) -> float | None:
    """People's rate as the configuration gives it, if it does."""
    return {"match": settings.baseline, "missing": settings.baseline_missing}.get(metric) if settings else None


def second_trips_per_week(settings: ValueSettings, census: Census) -> Number | None:
    """Today's misses, at the rate in the history's `second_trip` column, if it has one."""
    if not census.second_trips_known:
        return None
    # `share_of_calls` is of the labelled rows, and the trips were counted on the others too.
    rows_per_labelled = Fraction(census.usable + census.set_aside.get("unlabelled", 0), census.usable)
    share = min(exact(settings.share_of_calls or 1) * rows_per_labelled, Fraction(1))
    return exact(settings.calls_per_week) * share * Fraction(census.second_trips, census.second_trips_known)


@dataclass(frozen=True, kw_only=True)
class Lift:
    """A candidate's gain over people on one metric, and what that is worth a year."""

    metric: str
    paired: bool
    conversion: Conversion
    gain: Measure
    annual: Measure


def annual_value(run: Run, candidate: str, settings: ValueSettings) -> Measure:
    if not (lifts := _lifts(run, candidate, settings)):
        return Measure.unknown(run.series(candidate, "match"), Caveat("perfect_baseline"))
    return Measure.least([lift.annual for lift in lifts])


def value_of(run: Run, candidate: str, settings: ValueSettings) -> Value | None:
    if not (lifts := _lifts(run, candidate, settings)):
        return None
    from_match, *from_missing = map(_worth, lifts)
    return Value(
        currency=settings.currency,
        investment=settings.investment,
        annual=Measure.least([lift.annual for lift in lifts]).reading(),
        from_match=from_match,
        from_missing=next(iter(from_missing), None),
    )


def running_cost(cost: Cost, settings: ValueSettings) -> float | None:
    """A year of calls, in the currency of the value. None without the rates or the exchange rate."""
    per_usd = settings.per_usd or (1 if settings.currency.upper() == "USD" else None)
    return None if cost.per_week is None or per_usd is None else cost.per_week * settings.weeks_per_year * per_usd


def _lifts(run: Run, candidate: str, settings: ValueSettings) -> list[Lift]:
    """On `match`, and then on `missing` if that has a baseline too; or none."""
    on_match, on_missing = (_lift(run, candidate, metric, settings) for metric in ("match", "missing"))
    return [lift for lift in (on_match, on_missing) if lift] if on_match else []


def _lift(run: Run, candidate: str, metric: str, settings: ValueSettings) -> Lift | None:
    """Paired with the baseline on the same rows where the history has one; otherwise over a constant."""
    sign, stated = 1 if metric == "match" else -1, stated_baseline(settings, metric)
    if people := run.find(BASELINE, metric, HISTORY):
        ours = run.find(candidate, metric)
        theirs = Series.of(run.sample, people.values(metric), scope=shared_scope(ours, people))
        baseline = theirs.mean(HIGH if sign > 0 else LOW)
        gain = Measure.mean(difference(run.sample, metric, ours, people)).linear(times=sign)
    elif stated is not None:
        baseline = exact(stated)
        gain = Measure.mean(run.series(candidate, metric)).linear(times=sign, plus=-sign * baseline)
    else:
        return None
    trips = second_trips_per_week(settings, run.sample.census)
    conversion = Conversion(settings=settings, baseline=baseline, sign=sign, second_trips=trips)
    if not (per_unit := conversion.per_unit):
        return None
    # No more of today's misses can be avoided than there are.
    gain = gain.at_most(conversion.baseline_misses)
    annual = gain.linear(times=per_unit)
    return Lift(metric=metric, paired=people is not None, conversion=conversion, gain=gain, annual=annual)


def _worth(lift: Lift) -> Worth:
    conversion = lift.conversion
    scaled = conversion.scaled_misses
    return Worth(
        metric=lift.metric,
        baseline=float(conversion.baseline),
        baseline_measured=lift.paired,
        lift=lift.gain.reading(),
        annual=lift.annual.reading(),
        break_even=conversion.rate_worth(conversion.settings.investment),
        scaled_misses=None if scaled is None else float(scaled),
        calls_per_week=float(conversion.calls_per_week or 0),
        per_point=float(conversion.per_unit or 0) / 100,
    )
