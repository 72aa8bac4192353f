"""Categories with too few rows to be judged, and what to do about each."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from orchestrator.common.errors import InputError
from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.config.config import Config
from orchestrator.decision.checks import LEAST_ROWS
from orchestrator.decision.common_texts import lopsided
from orchestrator.decision.waves.wave_sizes import CALL_WAVES
from orchestrator.planning.few_clusters import out_of_reach
from orchestrator.planning.goals import goals_of, least_rows, planned_alphas
from orchestrator.records.rows import Sample, Stratum

SPELLED_OUT = 5
"""How many thin categories are explained in full. The rest are only named."""


@dataclass(frozen=True, kw_only=True)
class Thin:
    """A category whose rows cannot settle its checks.

    `needed` is the fewest rows with which the category's floors can clear under the confidence rule.
    """

    category: str
    rows: int
    needed: int
    blocking: bool
    message: str


def thin_categories(config: Config, sample: Sample) -> list[Thin]:
    """Those under two rows, and those whose floors could not be confirmed even if every row were right.

    A category that leans on one text, or on a few groups, is thin too, however many rows it has.
    """
    needs = dict.fromkeys(sample.by_category, LEAST_ROWS)
    alike: list[Thin] = []
    if floors := [goal for goal in goals_of(config, sample.strata) if goal.in_doubt]:
        alpha = planned_alphas(config, sample.strata).go * _last_share(config)
        for goal in floors:
            if (category := goal.bar.category) is not None:
                needs[category] = max(needs[category], least_rows(float(goal.level), alpha))
        alike = [_alike(config, sample, *found) for found in out_of_reach(sample, floors, alpha)]
    few = [s for s in sample.strata if len(sample.by_category[s.category]) < needs[s.category]]
    return [
        *(_thin(config, sample, stratum, needs[stratum.category]) for stratum in few),
        *(_lopsided(config, sample, stratum, needs[stratum.category]) for stratum in lopsided(sample)),
        *alike,
    ]


def require_adequate(config: Config, sample: Sample) -> None:
    """Refuses a sample on which no candidate could get a GO, however well it did."""
    if blocking := [thin for thin in thin_categories(config, sample) if thin.blocking]:
        raise InputError("\n".join(["No candidate could get a GO on this sample.", *thin_lines(blocking)]))


def thin_lines(categories: Sequence[Thin]) -> list[str]:
    lines = [thin.message for thin in categories[:SPELLED_OUT]]
    if others := [thin.category for thin in categories[SPELLED_OUT:]]:
        lines.append(f"Also too thin: {listed(others, most=20)}.")
    return lines


def _last_share(config: Config) -> float:
    """Of alpha, for the test that has all the rows."""
    return CALL_WAVES[-1].go_share if config.settings.sample.allocation == "waves" else 1


def _alike(config: Config, sample: Sample, category: str | None, message: str) -> Thin:
    strict = config.settings.criterion is not None and config.settings.criterion.rule == "confidence"
    rows = len(sample.rows_of(category))
    return Thin(category=category or "all traffic", rows=rows, needed=rows, blocking=strict, message=message)


def _lopsided(config: Config, sample: Sample, stratum: Stratum, needed: int) -> Thin:
    criterion = config.settings.criterion
    return Thin(
        category=stratum.category,
        rows=len(sample.by_category[stratum.category]),
        needed=needed,
        blocking=criterion is not None and criterion.rule == "confidence",
        message=(
            f"One text makes up {stratum.commonest:.0%} of {json.dumps(stratum.category, ensure_ascii=False)}, with "
            "any near-duplicates. The working sample and the hold-out cannot share it, so neither is like the traffic "
            "and no verdict can be confirmed. Take its rows out of the history, or evaluate in a new folder with no "
            "hold-out."
        ),
    )


def _thin(config: Config, sample: Sample, stratum: Stratum, needed: int) -> Thin:
    rows, criterion = len(sample.by_category[stratum.category]), config.settings.criterion
    strict = criterion is not None and criterion.rule == "confidence"
    name = json.dumps(stratum.category, ensure_ascii=False)
    if rows < LEAST_ROWS:
        problem = "which is too small to judge"
    else:
        outcome = "clear" if strict else "be confirmed"
        problem = f"and its floor cannot {outcome} with fewer than {needed:,}, even if every answer is right"
    remedies = [f"pool it with others (`sample.pool: {{other: [{name}]}}`)"]
    if stratum.available >= needed:
        remedies.append(f"top it up (`sample.top_up: {{{name}: {needed}}}`)")
    if not stratum.exempt:
        remedies.append(f"exempt it (`sample.exempt: [{name}]`)")
    short = "" if stratum.available >= needed else f" The history has only {stratum.available:,} to draw from."
    where = "the hold-out" if sample.slice == "holdout" else "the sample"
    return Thin(
        category=stratum.category,
        rows=rows,
        needed=needed,
        blocking=not stratum.exempt and (strict or rows < LEAST_ROWS),
        message=f"{name} has {counted(rows, 'row')} in {where}, {problem}.{short} You can {', or '.join(remedies)}.",
    )
