"""Bars that no candidate could be shown to meet, because the rows are of too few groups or distinct texts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.common.text import counted
from orchestrator.planning.goals import Goal
from orchestrator.records.likeness import group_key, text_key
from orchestrator.records.rows import Sample
from orchestrator.stats.series import Series


def out_of_reach(sample: Sample, goals: Sequence[Goal], alpha: float) -> Iterator[tuple[str | None, str]]:
    """Each category, or None for the whole, where as many independent rows would do; and what to say of it."""
    perfect = Series.of(sample, {row.id: 1 for row in sample.rows})
    if not perfect.clusters:
        return
    independent = replace(perfect, clusters={})
    for category, goal in {goal.bar.category: goal for goal in sorted(goals, key=lambda goal: goal.level)}.items():
        best, otherwise = (series.only(category).mean_bounds(alpha)[0] for series in (perfect, independent))
        if best < goal.level <= otherwise:
            rows = sample.rows_of(category)
            texts, groups = len(set(map(text_key, rows))), len({group_key(row) or row.id for row in rows})
            few = counted(groups, "group") if groups < texts else counted(texts, "distinct text")
            yield (
                category,
                f"{goal.name} rests on {counted(len(rows), 'row')} of only {few}, so it cannot be confirmed even if "
                "every answer is right. Export a history with more of them.",
            )
