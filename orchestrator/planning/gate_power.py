"""What a sample lets the regression gate do: the margins that it can pass, and the drops that it can see."""

import math
from dataclasses import dataclass

from orchestrator.common.errors import InputError
from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.config.config import Config
from orchestrator.decision.checks import Alphas, Bar, bars_of, gate_outcome
from orchestrator.planning.goals import criterion_of
from orchestrator.planning.needs import POWER
from orchestrator.records.rows import Sample
from orchestrator.stats.flips import smallest_drop
from orchestrator.stats.series import Series

NOISE = 0.03
"""The share of rows taken to flip each way between two runs of an unchanged model."""

CATEGORIES_NAMED = 8


@dataclass(frozen=True, kw_only=True)
class VisibleDrops:
    """By category, and None for the whole: the smallest share of rows whose loss the gate is likely to catch."""

    metric: str
    drops: dict[str | None, float | None]

    @property
    def sentence(self) -> str:
        hardest_first = sorted(self.drops, key=lambda c: (c is not None, -(self.drops[c] or math.inf)))
        seen = [f"{drop * 100:.1f} points {_where(c)}" for c in hardest_first if (drop := self.drops[c]) is not None]
        unseen = [_where(c) for c in hardest_first if self.drops[c] is None]
        lines = [f"Missed drop: if {self.metric} gets only a little worse, a later run may not notice."]
        if seen:
            lines.append(
                f"To be caught {POWER:.0%} of the time, it must worsen by {listed(seen, most=CATEGORIES_NAMED)}."
            )
        if unseen:
            lines.append(f"There are too few rows to catch any drop {listed(unseen, most=CATEGORIES_NAMED)}.")
        lines.append(f"This assumes that {NOISE:.0%} of rows turn wrong by chance in each run, and as many turn right.")
        return "\n  ".join(lines)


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


def _where(category: str | None) -> str:
    return "overall" if category is None else f"in {category}"
