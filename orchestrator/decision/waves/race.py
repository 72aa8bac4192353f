"""Which candidates go through the waves, and which rows are to be bought next."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.waves.course import Course, Rows, course_of
from orchestrator.decision.waves.wave_sizes import RowOrder
from orchestrator.records.verdict import Decision
from orchestrator.scoring.scored_run import Run


def race(
    run: Run, criterion: Criterion, verdict: Callable[[str, Course], Decision | None], before: Mapping[str, Course]
) -> dict[str, Course]:
    """The course of each candidate that is needed so far.

    Where the cheapest is wanted, `manifest.prices` has the prices. A candidate is then needed only once all
    cheaper ones have ended without a GO. One with no price, or that was accepted, is always needed.

    `before` has the courses as they were a wave ago. One that had ended is not walked again.
    """
    prices, order = run.manifest.prices, RowOrder.of(run.sample, run.config.settings.sample.seed)
    accepted = run.manifest.accepted.candidate if run.manifest.accepted else None
    courses, dearest_needed = {}, math.inf
    for name in sorted(run.config.settings.candidates, key=lambda name: prices.get(name, math.inf)):
        if name in run.failures or (prices.get(name, -math.inf) > dearest_needed and name != accepted):
            continue
        course = before[name] if name in before and not before[name].wanted else course_of(run, name, criterion, order)
        # An earlier NO-GO stands whatever people say. Only a model in use can recover from one.
        if name != accepted and _wants_people(run, course.wanted) and verdict(name, course) == "NO-GO":
            course = replace(course, wanted={}, stop=replace(course.stop, reason="left_open"))
        courses[name] = course
        if name in prices and (course.wanted or verdict(name, course) == "GO"):
            dearest_needed = min(dearest_needed, prices[name])
    return courses


def next_rows(run: Run, courses: Mapping[str, Course]) -> dict[str, Rows]:
    """By candidate. Jobs are slow and hold their model, so they wait until no candidate wants calls.

    People are slower still, and are asked last of all.
    """
    wanted = {name: course.wanted for name, course in courses.items() if course.wanted}
    calls = {
        name: own
        for name, rows in wanted.items()
        if (own := {source: ids for source, ids in rows.items() if not run.config.waits_for_jobs(source, name)})
    }
    return calls or {name: rows for name, rows in wanted.items() if not _wants_people(run, rows)} or wanted


def _wants_people(run: Run, wanted: Rows) -> bool:
    return any(run.config.source(source).waits_for_people for source in wanted)
