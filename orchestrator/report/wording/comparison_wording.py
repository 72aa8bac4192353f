"""A comparison's sentences: what was changed, what slowed the calls, and what could not be compared."""

from dataclasses import replace

from orchestrator.common.wording import listed
from orchestrator.records.results.comparisons import CandidateChange, Comparison, Omission, Slowdown
from orchestrator.report.wording.caveat_wording import caveat_clause

_SLOWDOWNS: dict[Slowdown, str] = {
    "output": "longer answers",
    "pace": "slower generation",
    "first_token": "a later first token",
    "throttling": "more throttling",
}


def worded_comparison(comparison: Comparison) -> Comparison:
    return replace(
        comparison,
        candidates=tuple(map(_worded_change, comparison.candidates)),
        notes=tuple(_note(omission, comparison.reference) for omission in comparison.omissions),
    )


def _worded_change(change: CandidateChange) -> CandidateChange:
    settings = [f"{trait}: {before} -> {after}" for trait, (before, after) in change.traits.items()]
    if change.context_changed:
        settings.append("the catalogue, the examples or the rows' context has changed")
    return replace(change, settings=tuple(settings), cause=_cause(change.slowdowns))


def _cause(slowdowns: tuple[Slowdown, ...] | None) -> str | None:
    if slowdowns is None:
        return None
    if not slowdowns:
        return "The slowest calls are slower; typical ones are not."
    return f"Slower, through {listed([_SLOWDOWNS[slowdown] for slowdown in slowdowns])}."


def _note(omission: Omission, reference: str) -> str:
    why = omission.why and caveat_clause(omission.why)
    match omission.kind:
        case "scores":
            return f"Scores are not compared row by row: {why}."
        case "metric":
            return f"{omission.subject} is not compared: {why}."
        case "category":
            return f"{omission.subject} is not compared: only one of the two samples has that category."
        case "candidate":
            return f"{omission.subject} was not evaluated in run {reference}."
        case "times":
            routes = ", then ".join(f"from {place} to {region}" for place, region in omission.routes)
            return f"Times for {omission.subject} are not compared: they were taken {routes}."
