"""What AWS said of the candidates' models that no check measures."""

from collections.abc import Iterator, Mapping

from orchestrator.records.jobs import Target


def retirement_line(candidate: str, target: Target) -> str | None:
    if not target.retirement:
        return None
    return f"The model of {candidate}, {target.model}, is being retired: {target.retirement}."


def model_limits(targets: Mapping[str, Target]) -> Iterator[str]:
    yield from filter(None, (retirement_line(name, target) for name, target in targets.items()))
    if any(target.limits.cross_model_per_day for target in targets.values()):
        yield "The account's daily quota for all models is weighted by price, so the quota shares leave it out."
