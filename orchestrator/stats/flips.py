"""An exact test on the rows whose score flipped between two runs.

If nothing has changed, each flip was as likely to go the other way, so the chance of any total can be
counted. With flips of one size this is the sign test, also known as the exact McNemar test.
"""

import bisect

import numpy as np
lazy from scipy.special import bdtr, bdtrik

from orchestrator.stats.bounds import Array

STEPS = 64
"""A flip's size is rounded to this many steps of the largest. The test is exact for the rounded sizes."""


def chance_of_loss(gains: Array) -> float:
    """How often luck alone gives a total as low. `gains` has each row's change, times the row's weight."""
    flips = gains[gains != 0]
    if not flips.size:
        return 1.0
    sizes = np.maximum(np.rint(STEPS * np.abs(flips) / np.abs(flips).max()), 1).astype(int)
    sizes //= np.gcd.reduce(sizes)
    totals = int(sizes.sum()) + 1
    # The gains add up to a sum of scaled coin tosses, whose Fourier transforms multiply.
    angles = -2j * np.pi * np.fft.rfftfreq(totals)
    transform = np.ones_like(angles)
    for size, count in zip(*np.unique(sizes, return_counts=True), strict=True):
        transform *= ((1 + np.exp(angles * size)) / 2) ** count
    return float(np.clip(np.fft.irfft(transform, totals)[: sizes[flips > 0].sum() + 1].sum(), 0, 1))


def chance_of_catching(drop: float, *, rows: int, noise: float, alpha: float) -> float:
    """The test's power on pass/fail rows of one weight, `noise` of which flip each way besides the drop."""
    flips, flipping = np.arange(1, rows + 1), min(2 * noise + drop, 1)
    tolerated_gains = np.floor(bdtrik(alpha, flips, 0.5))
    caught = np.where(0.5**flips <= alpha, bdtr(tolerated_gains, flips, noise / flipping), 0)
    return float(np.diff(bdtr(np.arange(rows + 1), rows, flipping)) @ caught)


def smallest_drop(*, rows: int, noise: float, alpha: float, power: float) -> float | None:
    """To the tenth of a point above; None if the rows are too few to show any."""
    drops = [tenths / 1000 for tenths in range(1, round(1000 * (1 - 2 * noise)))]
    first = bisect.bisect_left(drops, power, key=lambda d: chance_of_catching(d, rows=rows, noise=noise, alpha=alpha))
    return drops[first] if first < len(drops) else None
