"""The padded beta bound on a traffic-weighted mean of values between 0 and 1.

One imaginary worst-case row is added to a stratum, a beta distribution is matched to the result, and the
worst choice of stratum is kept. For one pass/fail stratum that is exactly Clopper-Pearson; otherwise its
coverage is measured, not proved. Strata lie along the last axis, so one call can bound many samples.
"""

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import betainc, betaincinv

Array = NDArray[np.float64]


def lower_bound(sums: Array, squares: Array, counts: Array, shares: Array, alpha: float) -> Array:
    """The one-sided lower bound, from each stratum's sum, sum of squares and row count.

    A stratum without rows counts as all zeros.
    """
    mean, variance, size = _padded_betas(sums, squares, counts, shares)
    with np.errstate(invalid="ignore"):
        bound = betaincinv(mean * size, (1 - mean) * size, alpha)
    # Padding a stratum that is all zeros may leave no variance at all; another choice then decides.
    bound = np.where(variance > 0, bound, np.inf)
    return np.asarray(np.where(mean > 0, bound, 0).min(axis=-1))


def upper_bound(sums: Array, squares: Array, counts: Array, shares: Array, alpha: float) -> Array:
    """The one-sided upper bound. A stratum without rows counts as all ones."""
    return 1 - lower_bound(*mirrored(sums, squares, counts), counts, shares, alpha)


def lower_reaches(
    sums: Array, squares: Array, counts: Array, shares: Array, alpha: float, level: Array
) -> NDArray[np.bool_]:
    """Whether `lower_bound` is at least `level`, without finding the bound.

    A beta rises with its first shape and falls with its second. So the extreme shapes among the choices of padded
    stratum settle most samples, and each choice is tried only in the rest.
    """
    mean, variance, size = _padded_betas(sums, squares, counts, shares)
    levels = np.broadcast_to(np.clip(level, 0, 1), mean.shape[:-1])
    with np.errstate(invalid="ignore"):
        a, b = mean * size, (1 - mean) * size
    proper = ((mean > 0) & (variance > 0)).all(axis=-1)
    reaches: NDArray[np.bool_] = np.asarray(proper & (betainc(a.min(axis=-1), b.max(axis=-1), levels) <= alpha))
    best = betainc(a.max(axis=-1), b.min(axis=-1), levels, where=proper & ~reaches, out=np.zeros(levels.shape))
    at = ~reaches & ~(best > alpha)
    each = (variance[at] == 0) | (betainc(a[at], b[at], levels[at][:, None]) <= alpha)
    reaches[at] = np.where(mean[at] > 0, each, levels[at][:, None] == 0).all(axis=-1)
    return reaches


def row_worth(counts: Array, repeats: Array) -> Array:
    """What one row of each stratum is worth in independent rows, where a side has only half of the texts.

    Which half it has is a second source of chance, which no number of rows from that half removes.
    """
    return 1 / (1 + counts * repeats)


def mirrored(sums: Array, squares: Array, counts: Array) -> tuple[Array, Array]:
    """The sums and sums of squares of one minus each value."""
    return counts - sums, counts - 2 * sums + squares


def _padded_betas(sums: Array, squares: Array, counts: Array, shares: Array) -> tuple[Array, Array, Array]:
    """Mean, variance and size of the matched beta for each choice of padded stratum. Rounding dust becomes 0."""
    plain_mean, plain_variance = _moments(sums, squares, np.maximum(counts, 1))
    padded_mean, padded_variance = _moments(sums, squares, counts + 1, spare=1)
    mean = _swap_each(shares * plain_mean, shares * padded_mean)
    variance = _swap_each(shares**2 * plain_variance, shares**2 * padded_variance)
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.maximum(mean * (1 - mean) / variance - 1, 1e-9)
    return np.where(mean > 1e-15, mean, 0), np.where(variance > 1e-18, variance, 0), size


def _moments(sums: Array, squares: Array, counts: Array, *, spare: int = -1) -> tuple[Array, Array]:
    mean = sums / counts
    return mean, np.maximum(squares / counts - mean**2, 0) / np.maximum(counts + spare, 1)


def _swap_each(plain: Array, padded: Array) -> Array:
    """Entry j is the total over strata when stratum j alone is padded."""
    return np.asarray(plain.sum(axis=-1, keepdims=True) - plain + padded)
