"""Which of the candidates that pass to choose."""

from collections.abc import Mapping
from dataclasses import replace

from orchestrator.decision.checks import sign_of
from orchestrator.records.verdict import CandidateVerdict, Choice
from orchestrator.scoring.scored_run import Run


def choose(run: Run, candidates: Mapping[str, CandidateVerdict]) -> Choice | None:
    """The confirmed ones first; then the cheapest, or else the best on the first check."""
    passing = {name: candidate for name, candidate in candidates.items() if candidate.verdict == "GO"}
    if not passing:
        return None
    pool = {name: candidate for name, candidate in passing.items() if candidate.confirmed} or passing
    confirmed_only = len(pool) < len(passing)
    if len(pool) == 1:
        return Choice(candidate=next(iter(pool)), basis="only", confirmed_only=confirmed_only)
    costs = {n: c.operations.cost for n, c in pool.items() if c.operations}
    per_call = {name: cost.per_call for name, cost in costs.items() if cost.per_call is not None}
    return replace(_by_cost(pool, per_call), confirmed_only=confirmed_only)


def _by_cost(pool: Mapping[str, CandidateVerdict], per_call: Mapping[str, float]) -> Choice:
    if unpriced := tuple(name for name in pool if name not in per_call):
        first = {name: candidate.checks[0] for name, candidate in pool.items()}
        name = max(first, key=lambda n: (first[n].estimate or 0) * sign_of(first[n]))
        return Choice(candidate=name, basis="best_score", metric=first[name].metric, unpriced=unpriced)
    return Choice(candidate=min(per_call, key=per_call.__getitem__), basis="cheapest")
