"""How far a verdict reaches: the share of the history behind it, and the ceiling that a list of labels sets."""

from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.records.rows import Census

NEARLY_WHOLE = 0.98
"""A verdict that covers less of the history says what it leaves out, and not just how much."""


def floored_percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(share * 1000 + 1e-9) / 10:g}%"


def left_out(census: Census) -> str:
    reasons = listed([f"{reason}: {cases:,}" for reason, cases in census.left_out.items()])
    cases = counted(sum(census.left_out.values()), "case")
    return f"Nothing is known of {cases} that could not be drawn ({reasons})."


def ceilings_sentence(ceilings: dict[str, float]) -> str:
    by_ceiling: dict[str, list[str]] = {}
    for candidate, ceiling in ceilings.items():
        by_ceiling.setdefault(floored_percent(ceiling), []).append(candidate)
    limits = "; ".join(f"{ceiling} for {listed(names)}" for ceiling, names in by_ceiling.items())
    return f"The prompt's list lacks some true labels. Keeping to it, match can be at most {limits}."
