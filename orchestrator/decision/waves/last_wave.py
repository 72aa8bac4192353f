"""What the last wave would show if the rows still to be bought scored at some rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from orchestrator.decision.checks import Alphas, Bar
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.waves.stopping import good_among, hoped_rate
from orchestrator.records.rows import Sample
from orchestrator.stats.bounds import Array
from orchestrator.stats.series import HIGH, LOW, Series


@dataclass(frozen=True, kw_only=True)
class LastWave:
    """A view of the last wave, to tell whether a check could still pass there.

    `bought` measures the rows so far, `sample` has them all, and `alphas` are the last wave's.

    Only a bar on a mean or a percentile can be foreseen. Any other is taken to be within reach.
    """

    bought: Measurements
    sample: Sample
    bars: Sequence[Bar]
    alphas: Alphas
    _series: dict[object, Series] = field(default_factory=dict)

    def could_pass(self, bar: Bar) -> bool:
        return bar.level is None or self._imagined(bar, LOW).mean_bounds(self.alphas.go)[LOW] >= float(bar.level)

    def would_fail(self, bar: Bar) -> bool:
        """If its present rate held."""
        return bar.level is not None and self._imagined(bar, HIGH).mean_bounds(self.alphas.no_go)[HIGH] < float(
            bar.level
        )

    def _imagined(self, bar: Bar, side: int) -> Series:
        """How good every row is, from 0 to 1: on the `LOW` side with hopeful rates, on the other with present ones."""
        key = (bar.metric.name, bar.threshold, bar.category is None, side)
        if key not in self._series:
            goodness = self._goodness(bar, side)
            rates = {category: float(good.mean()) if good.size else 1.0 for category, good in goodness.items()}
            if side == LOW:
                whole = sum(float(share) * rates[category] for category, share in self.sample.shares.items())
                highest = max(float(b.level or 0) for b in self.bars if b.metric.name == bar.metric.name)
                rates = {c: float(hoped_rate(whole if bar.category is None else r, highest)) for c, r in rates.items()}
            self._series[key] = Series.of(self.sample, self._filled(goodness, rates))
        return self._series[key].only(bar.category)

    def _goodness(self, bar: Bar, side: int) -> dict[str, Array]:
        """Unscored rows are at their worst on the `LOW` side, and at their best on the other."""
        metric, groups = bar.metric, self.bought.series(bar.metric.name).groups
        if metric.higher_is_better:
            return {category: group[side] / metric.top for category, group in groups.items()}
        if metric.kind == "p95":
            return {category: 1.0 * (group[1 - side] <= float(bar.threshold)) for category, group in groups.items()}
        return {category: 1 - group[1 - side] / metric.top for category, group in groups.items()}

    def _filled(self, goodness: Mapping[str, Array], rates: Mapping[str, float]) -> dict[str, float]:
        values: dict[str, float] = {}
        for category, rows in self.sample.by_category.items():
            known = (row.id for row in self.bought.run.sample.by_category[category])
            values.update(zip(known, goodness[category].tolist(), strict=True))
            rest = [row.id for row in rows if row.id not in values]
            values.update(zip(rest, np.diff(good_among(np.arange(len(rest) + 1.0), rates[category])), strict=True))
        return values
