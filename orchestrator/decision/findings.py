"""All that a finished run shows: the verdict, and the figures around it that reports lay out."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from orchestrator.common.display import displayed
from orchestrator.config.config import Config
from orchestrator.decision.deciding import decide
from orchestrator.decision.judge_agreement import agreements
from orchestrator.decision.ranking import MOST_SIDE_BY_SIDE, is_crowded, ranking
from orchestrator.decision.run_comparison import compare
from orchestrator.metrics.metric_table import computed_metrics, metric_named
from orchestrator.records.evidence import BASELINE, HISTORY
from orchestrator.records.looks import Look
from orchestrator.records.results.comparisons import (
    Agreement,
    Comparison,
    Confound,
    ConstantAnswer,
    Difference,
    Summary,
)
from orchestrator.records.results.pilots import Pilot
from orchestrator.records.verdict import Verdict
from orchestrator.scoring.replies import best_constant
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.differences import compared_metrics, paired
from orchestrator.stats.measure import Measure
from orchestrator.stats.series import Series


@displayed
@dataclass(frozen=True, kw_only=True)
class Findings:
    """A run's verdict, with every figure that its reports show.

    `differences` has each candidate against the `BASELINE` and the others: in a crowded field, just the first.

    `stored` is the verdict that the run wrote, which other rules may have given. `later_failures` has the NO-GOs
    of its variants that it could not know of.
    """

    run: Run
    verdict: Verdict
    summaries: tuple[Summary, ...]
    constant: ConstantAnswer | None
    differences: tuple[Difference, ...]
    agreements: tuple[Agreement, ...]
    comparison: Comparison | None
    confounds: tuple[Confound, ...]
    stored: Verdict | None = None
    later_failures: tuple[Look, ...] = ()
    pilot: Pilot | None = None
    ranking: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def leaders(self) -> list[str]:
        """The evaluated candidates to lay side by side: all of them, or the first few of a crowded field."""
        if not is_crowded(self.verdict):
            return list(self.run.evaluated)
        return [name for name in self.ranking if name in self.run.evaluated][:MOST_SIDE_BY_SIDE]


def facts_of(run: Run, *, against: Run | None = None) -> Findings:
    """The findings without their sentences, which `report.wording.worded_findings.findings_of` adds."""
    verdict = decide(run)
    summaries = tuple(_summaries(run))
    ranked = ranking(run.config, verdict, summaries)
    if is_crowded(verdict):
        leader, *others = [name for name in ranked if name in run.evaluated] or ranked[:1]
        pairs = [(leader, other) for other in others]
    else:
        pairs = list(itertools.combinations(run.config.settings.candidates, 2))
    return Findings(
        run=run,
        verdict=verdict,
        summaries=summaries,
        constant=None if run.config.settings.history.free_text else best_constant(run.sample, run.config.alias_keys),
        differences=tuple(_differences(run, pairs)),
        agreements=tuple(agreements(run)),
        comparison=compare(replace(run, reference=against or run.reference), verdict),
        confounds=tuple(_confounds(run.config, pairs)),
        ranking=ranked,
    )


def _confounds(config: Config, pairs: list[tuple[str, str]]) -> Iterator[Confound]:
    for first, second in (map(config.candidate, pair) for pair in pairs if config.models.keys() >= set(pair)):
        theirs = second.traits
        differing = [trait for trait, value in first.traits.items() if value != theirs[trait]]
        if len(differing) > 1:
            yield Confound(first=first.name, second=second.name, traits=tuple(differing))


def _summaries(run: Run) -> Iterator[Summary]:
    """Every metric of every source. Where some truths are empty, the others are also summed up alone."""
    sample = run.sample
    has_items = {row.id: float(bool(row.truth)) for row in sample.rows}
    some_empty = set(has_items.values()) == {0, 1}
    computed = {metric.name for metric in computed_metrics()}
    for evidence in run.evidence:
        if evidence.candidate in run.failures:
            continue
        non_empty = Series.of(sample, has_items, scope=evidence.scope) if some_empty else None
        for metric in evidence.scores:
            whole = run.series(evidence.candidate, metric, evidence.source)
            for category in (None, *sample.shares):
                views = {False: whole.only(category)}
                if non_empty and metric in computed:
                    views[True] = views[False].where(non_empty.only(category))
                for restricted, series in views.items():
                    if series.rows:
                        yield Summary(
                            candidate=evidence.candidate,
                            source=evidence.source,
                            metric=metric,
                            category=category,
                            non_empty=restricted,
                            **Measure.mean(series).figures(higher_is_better=metric_named(metric).higher_is_better),
                        )


def _differences(run: Run, pairs: list[tuple[str, str]]) -> Iterator[Difference]:
    for metric in compared_metrics(run.config):
        found = {name: run.find(name, metric) for name in run.evaluated}
        found[BASELINE] = run.find(BASELINE, metric, HISTORY)
        for first, second in (*((BASELINE, name) for name in run.evaluated), *pairs):
            if (theirs := found.get(first)) and (ours := found.get(second)):
                yield from paired(run.sample, metric, ours, theirs, other=first)
