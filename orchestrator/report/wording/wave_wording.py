"""Where and why a candidate's waves ended, in words."""

from orchestrator.common.text import counted
from orchestrator.records.verdict import Stop

WHY_STOPPED = frozendict(
    passed="every check had passed",
    failed="a check had failed",
    out_of_reach="the remaining rows were unlikely to bring a GO",
    out_of_rows="the signed rows had run out",
    left_open="more rows would not have settled it",
    accepted="an accepted candidate is measured in full, and keeps its GO until it is shown to be worse",
    unfinished="the next wave has not been bought; `run --if-changed` buys it",
)


def stop_sentence(stop: Stop, cap: int) -> str:
    return f"It took {max(stop.rows.values(), default=0):,} of {counted(cap, 'row')}: {WHY_STOPPED[stop.reason]}."


def spared_sentence(cheaper: str | None) -> str:
    return (
        f"Not needed: {cheaper} costs less and passes." if cheaper else "Not needed while a cheaper one is undecided."
    )
