"""What a sample lets the regression gate do: the margins that it can pass, and the drops that it can see."""

import math
from dataclasses import dataclass

from orchestrator.common.errors import InputError
from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.config.config import Config
from orchestrator.decision.checks import Alphas, Bar, bars_of, gate_outcome
from orchestrator.planning.goals import criterion_of
from orchestrator.records.rows import Sample
from orchestrator.stats.flips import smallest_drop
from orchestrator.stats.series import Series

NOISE = 0.03
"""The share of rows taken to flip each way between two runs of an unchanged model."""

POWER = 0.8
CATEGORIES_NAMED = 8


@dataclass(frozen=True, kw_only=True)
class VisibleDrops:
    """By category, and None for the whole: the smallest share of rows whose loss the gate is likely to catch."""

    metric: str
    drops: dict[str | None, float | None]

    @property
    def sentence(self) -> str:
        hardest_first = sorted(self.drops, key=lambda c: (c is not None, -(self.drops[c] or math.inf)))
        each = [f"{_points(self.drops[c])} {'overall' if c is None else f'in {c}'}" for c in hardest_first]
        return (
            f"The smallest drop in {self.metric} that the regression gate catches {POWER:.0%} of the time, if "
            f"{NOISE:.0%} of rows flip each way by chance: {listed(each, most=CATEGORIES_NAMED)}."
        )


def visible_drops(config: Config, sample: Sample) -> tuple[VisibleDrops, ...]:
    gates, alpha = _gates(config, sample)
    drops: dict[str, dict[str | None, float | None]] = {}
    for bar in gates:
        drop = smallest_drop(rows=_equal_rows(sample, bar.category), noise=NOISE, alpha=alpha, power=POWER)
        drops.setdefault(bar.metric.name, {})[bar.category] = drop
    return tuple(VisibleDrops(metric=metric, drops=own) for metric, own in drops.items())


def require_passable_margins(config: Config, sample: Sample) -> None:
    """Refuses a margin that would stay open even if a later run gave the very same answers."""
    gates, alpha = _gates(config, sample)
    unchanged = {bar: _unchanged(sample, bar) for bar in gates if bar.threshold}
    needs = {
        bar: max(map(abs, change.mean_bounds(alpha)))
        for bar, change in unchanged.items()
        if gate_outcome(bar, change, alpha) != "pass"
    }
    if not needs:
        return
    bar = max(needs, key=needs.__getitem__)
    where = "the sample" if bar.category is None else bar.category
    narrower = "" if bar.category is None else " use `no_regression: overall`,"
    raise InputError(
        f"{config.document.point_at('criterion', 'checks')}: even identical answers could not pass the margin of "
        f"{abs(float(bar.threshold)):g} on {bar.metric.name}, because {where} has only "
        f"{counted(unchanged[bar].rows, 'row')}. Raise it to at least {math.ceil(needs[bar] * 1000) / 1000:g},"
        f"{narrower} draw more rows, or remove `margin`."
    )


def _gates(config: Config, sample: Sample) -> tuple[list[Bar], float]:
    criterion = criterion_of(config)
    gates = [bar for bar in bars_of(criterion, sample.strata) if bar.regression]
    return gates, Alphas.of(criterion, gates, 1).regression


def _unchanged(sample: Sample, bar: Bar) -> Series:
    scores = Series.of(sample, dict.fromkeys((row.id for row in sample.rows), 0), top=bar.metric.top)
    return scores.minus(scores).only(bar.category)


def _equal_rows(sample: Sample, category: str | None) -> int:
    """How many rows of equal weight would tell as much (Kish's effective size)."""
    if category is not None:
        return len(sample.by_category[category])
    return round(1 / sum(sample.shares[name] ** 2 / len(rows) for name, rows in sample.by_category.items() if rows))


def _points(drop: float | None) -> str:
    return "none" if drop is None else f"{drop * 100:.1f} points"
