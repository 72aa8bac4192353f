"""The report's sections, in order, and the forms that show each. A form only lays them out.

A new section is a function from `Report` to `Section`, in a file of `sections/`, and a line in `CONTENTS`.
"""

from collections.abc import Callable
from enum import Flag, auto

from orchestrator.report.blocks import Section
from orchestrator.report.run_report import Report
from orchestrator.report.sections import (
    category_scores,
    charts,
    criterion,
    in_brief,
    leaderboard,
    mistakes,
    money,
    period_scores,
    provenance,
    reasons,
    waves,
)
from orchestrator.report.sections.next_stage import limits, pilot_results
from orchestrator.report.sections.side_by_side import candidate_pairs, judge_accuracy, since_reference


class Slot(Flag):
    """Where a section is shown. With the headline, `DECISION` is the printed decision document."""

    PAGE = auto()
    PAGE_ROWS = auto()
    PAGE_APPENDIX = auto()
    MARKDOWN = auto()
    TERMINAL = auto()
    FULL_TERMINAL = auto()
    COMPARISON = auto()
    PILOT = auto()

    DECISION = PAGE | MARKDOWN | FULL_TERMINAL
    APPENDIX = PAGE_APPENDIX | FULL_TERMINAL


CONTENTS: list[tuple[Callable[[Report], Section], Slot]] = [
    (leaderboard.leaderboard_section, Slot.DECISION | Slot.TERMINAL),
    (reasons.reasons_section, Slot.TERMINAL),
    (criterion.checks_section, Slot.TERMINAL),  # A short scorecard leads with the checks.
    (category_scores.categories_section, Slot.DECISION | Slot.TERMINAL),
    (criterion.checks_section, Slot.DECISION),
    (period_scores.periods_section, Slot.DECISION | Slot.TERMINAL),
    (money.money_section, Slot.DECISION),
    (pilot_results.pilot_section, Slot.DECISION | Slot.TERMINAL | Slot.PILOT),
    (limits.limits_section, Slot.DECISION),
    (reasons.reasons_section, Slot.DECISION),
    (waves.waves_section, Slot.DECISION),
    (mistakes.mistakes_section, Slot.PAGE_ROWS),
    (leaderboard.others_section, Slot.APPENDIX),
    (charts.operations_section, Slot.APPENDIX),
    (judge_accuracy.judge_section, Slot.APPENDIX),
    (candidate_pairs.pairs_section, Slot.APPENDIX),
    (since_reference.history_section, Slot.APPENDIX | Slot.COMPARISON),
    (since_reference.brief_history_section, Slot.MARKDOWN),
    (category_scores.other_scores_section, Slot.APPENDIX),
    (provenance.provenance_section, Slot.APPENDIX),
    (in_brief.brief_section, Slot.TERMINAL),
]


def sections_in(report: Report, slot: Slot) -> list[Section]:
    """Only these are worked out, and one with nothing to say is left out."""
    built = (build(report) for build, slots in CONTENTS if slot in slots)
    return [section for section in built if section.blocks]
