"""What people would say of all the rows, from their marks on a few and a judge's scores on all.

This is stratified prediction-powered inference. Each category is split into the rows that the judge passed and the
others. All the rows give each part its weight, and the marked rows give its mean, so a judge's bias drops out. A
good judge leaves little spread within a part, and that is what narrows the bounds.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from orchestrator.stats.measure import Measure
from orchestrator.stats.series import HIGH, LOW, Series

PASS_MARK = 0.5
"""The judge passes a row that it scores above this. One that it left unscored goes with the others."""

type Chosen = NDArray[np.bool_]


def corrected_mean(judged: Series, marks: Series, drawn: Series) -> Measure:
    """All three cover the same rows. `drawn` is 1 on those that were drawn at random to be marked.

    A drawn row without a mark is unscored, and so is a part from which no row was drawn.
    """
    chosen = {category: group[LOW] == 1 for category, group in drawn.groups.items()}
    marked = _regrouped(marks, {c: (c, rows, marks.shares[c]) for c, rows in chosen.items()})
    if marked.rows == marks.rows:
        return Measure.mean(marked)
    parts, predicted = {}, {}
    for category, group in judged.groups.items():
        passed, predicted[category] = group[LOW] > PASS_MARK, np.empty_like(group)
        for side, rows in (("passed", passed), ("failed", ~passed)):
            share = marks.shares[category] * (Fraction(int(rows.sum()), rows.size) if rows.size else Fraction(1, 2))
            if share:
                parts[f"{side} {category}"] = (category, own := rows & chosen[category], share)
                means = marks.groups[category][:, own].mean(axis=1) if own.any() else np.array([0, 1])
                predicted[category][:, rows] = means[:, None]
    within, between = _regrouped(marks, parts), replace(judged, groups=predicted)
    low, high = within.mean(LOW), within.mean(HIGH)

    def bounds(alpha: float, growth: float) -> tuple[float, float]:
        """The two errors, of the parts' means and of their weights, are uncorrelated, so their squares add."""
        lowers, uppers = zip(within.mean_bounds(alpha, growth), between.mean_bounds(alpha, growth), strict=True)
        return (
            max(low - math.hypot(*(low - lower for lower in lowers)), 0),
            min(high + math.hypot(*(upper - high for upper in uppers)), 1),
        )

    return Measure(low=low, high=high, series=marked, bounds=bounds)


def _regrouped(series: Series, strata: dict[str, tuple[str, Chosen, Fraction]]) -> Series:
    """Each new stratum is some rows of one category, with its share of the traffic."""
    return replace(
        series,
        shares={name: share for name, (_, _, share) in strata.items()},
        groups={name: series.groups[c][:, rows] for name, (c, rows, _) in strata.items()},
        repeats={name: series.repeats.get(c, 0) for name, (c, _, _) in strata.items()},
        clusters={name: series.clusters[c][:, rows] for name, (c, rows, _) in strata.items() if series.clusters},
        days={name: series.days[c][rows] for name, (c, rows, _) in strata.items() if series.days},
    )
