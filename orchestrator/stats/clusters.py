"""How many rows of a cluster it takes to learn as much as from one independent row: the design effect.

A cluster is a group, such as a site, or a set of near-duplicates. The effect is the variance of the mean by cluster
over its variance by row, widened for few clusters as Korn and Graubard (1998) do. A sample with few failures cannot
show how they cluster, so both variances start from one imaginary burst of them. Failures that fell in small clusters
could as well have hit the large ones, so the effect is at least Kish's, from their correlation and all clusters' sizes.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import stdtrit

from orchestrator.records.likeness import cluster_numbers
from orchestrator.records.rows import Row
from orchestrator.stats.bounds import Array

Labels = NDArray[np.int64]

ASSUMED_LIKENESS = (1.0, 0.5)
"""The correlation among near-duplicates, and within a group, until the rows show otherwise."""

ROUNDING = 1e-20


def design_effects(values: list[Array], labels: list[Labels], shares: Array, alpha: float) -> Array:
    """By stratum. `values` run from 0 to 1, and `labels` have one line for each kind of cluster."""
    effects = np.ones(len(values))
    for kind, likeness in enumerate(ASSUMED_LIKENESS):
        clusters = [stratum[kind] for stratum in labels]
        # A stratum that lies within one cluster shows no spread between clusters, and is worth one row.
        alone = [stratum.size if np.unique(stratum).size == 1 else 1 for stratum in clusters]
        effects = np.maximum(effects, np.maximum(alone, _design_effect(values, clusters, shares, likeness, alpha)))
    return effects


def assumed_effect_per_row(rows: Sequence[Row]) -> float:
    """For a plan, which has no scores: how much each row of a sample like this adds to its design effect."""
    if not (numbers := cluster_numbers(rows)):
        return 0
    kinds = zip(zip(*numbers.values(), strict=True), ASSUMED_LIKENESS, strict=True)
    return (max(_assumed_effect(len(rows), len(set(names)), likeness) for names, likeness in kinds) - 1) / len(rows)


def _assumed_effect(rows: int, clusters: int, likeness: float) -> float:
    return 1 + (rows / clusters - 1) * likeness


def _design_effect(values: list[Array], labels: list[Labels], shares: Array, likeness: float, alpha: float) -> float:
    counts = np.array([stratum.size for stratum in values])
    names, cluster = np.unique(np.concatenate(labels), return_inverse=True)
    rows = cluster.size
    if names.size in (1, rows):
        return 1
    stratum = np.repeat(np.arange(counts.size), counts)
    weight, value = shares[stratum] / counts[stratum], np.concatenate(values)
    residual = value - np.bincount(stratum, value)[stratum] / counts[stratum]
    pull = weight * residual
    _, cell, cell_sizes = np.unique(cluster * counts.size + stratum, return_inverse=True, return_counts=True)
    # A cluster draws its stratum's mean towards itself. Dividing by the share of the other rows undoes that.
    by_row = np.sum((pull / _others(np.ones(rows), counts[stratum])) ** 2)
    by_cluster = np.sum(np.bincount(cluster, pull / _others(cell_sizes[cell], counts[stratum])) ** 2)
    one_failure, burst = np.mean(weight**2), _assumed_effect(rows, names.size, likeness)
    measured = (by_cluster + burst**2 * one_failure) / (by_row + burst * one_failure)
    heft = np.bincount(cluster, weight)
    widening = (_critical(heft, alpha) / _critical(weight, alpha)) ** 2
    all_alike = np.sum(heft**2) / np.sum(weight**2)
    by_likeness = 1 + (all_alike - 1) * _correlation(residual, cluster)
    return float(min(max(measured, by_likeness, 1) * widening, all_alike))


def _correlation(residual: Array, cluster: Labels) -> float:
    """The share of the rows' variance that lies between clusters, by the analysis of variance."""
    sizes = np.bincount(cluster)
    within = np.sum((residual - (np.bincount(cluster, residual) / sizes)[cluster]) ** 2) / (cluster.size - sizes.size)
    whole = np.sum(residual**2) / (cluster.size - 1)
    return float(1 - within / whole) if whole > ROUNDING else 0


def _others(sizes: Array | Labels, counts: Labels) -> Array:
    return np.asarray(np.maximum(counts - sizes, 1) / counts)


def _critical(weights: Array, alpha: float) -> float:
    """Student's t for as many equal units as these are worth."""
    return float(stdtrit(max(weights.sum() ** 2 / np.sum(weights**2) - 1, 1), min(alpha, 0.25)))
