"""Which of the candidates that pass to choose."""

from collections.abc import Mapping
from dataclasses import replace

from orchestrator.decision.checks import sign_of
from orchestrator.decision.measurements import Measurements
from orchestrator.economics.value import running_cost
from orchestrator.records.readings import Cost, Value
from orchestrator.records.verdict import CandidateVerdict, Choice
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.differences import difference
from orchestrator.stats.measure import SHOWN_ALPHA


def choose(run: Run, candidates: Mapping[str, CandidateVerdict]) -> Choice | None:
    """The confirmed ones first. Then by value, if that is known; by cost; or else by the first check."""
    passing = {name: candidate for name, candidate in candidates.items() if candidate.verdict == "GO"}
    if not passing:
        return None
    pool = {name: candidate for name, candidate in passing.items() if candidate.confirmed} or passing
    confirmed_only = len(pool) < len(passing)
    if len(pool) == 1:
        return Choice(candidate=next(iter(pool)), basis="only", confirmed_only=confirmed_only)
    costs = {name: cost for name in pool if (cost := Measurements(run, name).cost())}
    per_call = {name: cost.per_call for name, cost in costs.items() if cost.per_call is not None}
    by_value = None if run.config.settings.wants_cheapest else _by_value(run, pool, costs, per_call)
    return replace(by_value or _by_cost(pool, per_call), confirmed_only=confirmed_only)


def _by_value(
    run: Run, pool: Mapping[str, CandidateVerdict], costs: Mapping[str, Cost], per_call: Mapping[str, float]
) -> Choice | None:
    """The most value less running cost, unless the paired difference from a cheaper candidate is unsettled."""
    settings = run.config.settings.value
    annual = {name: c.value.annual.estimate for name, c in pool.items() if c.value and c.value.annual}
    worth = {name: amount for name, amount in annual.items() if amount is not None}
    if settings is None or len(worth) < len(pool):
        return None
    running = {name: running_cost(costs[name], settings) if name in costs else None for name in pool}
    if not (unpriced := tuple(name for name, cost in running.items() if cost is None)):
        worth = {name: amount - (running[name] or 0) for name, amount in worth.items()}
    best = max(worth, key=worth.__getitem__)
    cheaper = sorted((n for n in per_call if per_call[n] < per_call.get(best, 0)), key=per_call.__getitem__)
    rival = next((name for name in cheaper if not _shown_better(run, best, name, pool[name].value)), None)
    return Choice(
        candidate=rival or best, basis="cheaper_and_as_good" if rival else "value", worth=worth, unpriced=unpriced
    )


def _shown_better(run: Run, best: str, rival: str, value: Value | None) -> bool:
    """On the same rows, and on a metric that the value comes from."""

    def bounds(metric: str) -> tuple[float, float]:
        return difference(run.sample, metric, run.find(best, metric), run.find(rival, metric)).mean_bounds(SHOWN_ALPHA)

    return bounds("match")[0] > 0 or bool(value and value.from_missing and bounds("missing")[1] < 0)


def _by_cost(pool: Mapping[str, CandidateVerdict], per_call: Mapping[str, float]) -> Choice:
    if unpriced := tuple(name for name in pool if name not in per_call):
        first = {name: candidate.checks[0] for name, candidate in pool.items()}
        name = max(first, key=lambda n: (first[n].estimate or 0) * sign_of(first[n]))
        return Choice(candidate=name, basis="best_score", metric=first[name].metric, unpriced=unpriced)
    return Choice(candidate=min(per_call, key=per_call.__getitem__), basis="cheapest")
