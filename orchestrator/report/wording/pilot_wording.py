"""A pilot's conditions, and the length that they need, in words."""

from orchestrator.common.text import counted
from orchestrator.common.wording import number, percent
from orchestrator.config.keys.criterion_keys import PilotCondition
from orchestrator.decision.pilot_outcome import LONGEST, POWER
from orchestrator.records.results.pilots import PilotNeed


def condition_sentence(condition: str | PilotCondition) -> str:
    if isinstance(condition, str):
        return condition
    weeks = condition.comparison_weeks
    against = f"the {number(weeks)} weeks before" if weeks else "its comparison"
    return f"A pilot shows {required_change(condition.falls_by)} in {condition.outcome}, against {against}."


def required_change(falls_by: float) -> str:
    if falls_by < 0:
        return f"no rise of {percent(-falls_by, 1)} or more"
    return f"a fall of over {percent(falls_by, 1)}" if falls_by else "a fall"


def need_sentence(need: PilotNeed) -> str:
    fall = f"a true fall of {percent(need.expected_fall, 1)} in {need.outcome}"
    if need.weeks is None:
        return f"No pilot is long enough to show {fall}: its comparison is too small. Raise `comparison_weeks`."
    return (
        f"A pilot of {number(need.cases_per_week)} cases a week needs {counted(need.weeks, 'week')} to meet its "
        f"condition about {percent(POWER, 0)} of the time, given {fall}. It ends by week {LONGEST * need.weeks:,}."
    )
