"""What the scores should be held against, and the rows that they lack."""

from collections import Counter
from collections.abc import Iterator

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, percent
from orchestrator.decision.findings import Findings
from orchestrator.economics.value import stated_baseline
from orchestrator.metrics import figures
from orchestrator.records.evidence import BASELINE
from orchestrator.report.blocks import Notes
from orchestrator.report.phrases import (
    baseline_name,
    shortened,
)
from orchestrator.report.run_report import Scores

QUOTE_LENGTH = 160


def yardsticks(scores: Scores, *, texts: bool) -> Notes:
    """What keeps a score from passing for more skill than it shows."""
    return Notes("For comparison", (*_comparisons(scores, texts=texts), *_category_notes(scores.findings)))


def unscored_rows(findings: Findings, *, texts: bool) -> Notes:
    """How many rows each source could not score. The reasons can quote a row, so they count as its text."""
    run, lines = findings.run, []
    for name in (*run.evaluated, BASELINE):
        counts, reasons = [], Counter[str]()
        for evidence in (evidence for evidence in run.evidence if evidence.candidate == name):
            asked = {row.id for row in run.sample.rows} if evidence.scope is None else evidence.scope
            lost = {metric: asked - evidence.values(metric).keys() for metric in evidence.scores}
            if rows := set().union(*lost.values()):
                metrics = [metric for metric, its_rows in lost.items() if its_rows]
                scope = "" if len(metrics) == len(lost) else f" ({listed(metrics)})"
                source = run.source_label(evidence.source)
                counts.append(f"{len(rows):,} of {counted(len(asked), 'row')} in the {source}{scope}")
                scores = (score for metric in metrics for score in evidence.scores[metric].values())
                reasons.update(score.note for score in scores if score.value is None and score.note)
        if counts:
            commonest = shortened(max(reasons, key=reasons.__getitem__, default=""), QUOTE_LENGTH)
            why = f" Commonest reason: {commonest}" if texts and commonest else ""
            who = name or baseline_name(run.config)
            lines.append(f"{who}, unscored: {listed(counts)}.{why}".removesuffix(".") + ".")
    closing = ["An unscored row counts as the worst value for a GO and as the best for a NO-GO."] if lines else []
    return Notes("Unscored rows", (*lines, *closing))


def _comparisons(scores: Scores, *, texts: bool) -> Iterator[str]:
    run, constant = scores.findings.run, scores.findings.constant
    if constant is None:
        return
    named = baseline_name(run.config, usual="The human baseline")
    answer = f" ({shortened('; '.join(constant.items), QUOTE_LENGTH) or 'an empty list'})" if texts else ""
    yield f"The best constant answer{answer} would match {percent(constant.match)}."
    if baseline := scores.summary(BASELINE, "match", None):
        yield f"{named} matches {figures.estimate('match', baseline)} on the same rows."
    elif (stated := stated_baseline(run.config.settings.value, "match")) is not None:
        yield f"{named} is a stated {percent(stated)}, not measured on these rows."
    found = [s for name in (*run.evaluated, BASELINE) if (s := scores.summary(name, "match", None, non_empty=True))]
    if found:
        today = baseline_name(run.config, usual="baseline")
        each = ", ".join(f"{s.candidate or today} {figures.estimate('match', s)}" for s in found)
        yield f"On the {counted(found[0].rows, 'row')} whose truth is not empty, match is: {each}."
    if known := run.sample.census.second_trips_known:
        trips = run.sample.census.second_trips
        yield f"Today's second-trip rate is {percent(trips / known)} ({trips:,} of {known:,} in the history)."


def _category_notes(findings: Findings) -> Iterator[str]:
    strata = findings.run.sample.strata
    for stratum in strata:
        if stratum.pooled:
            yield f"The category {stratum.category} pools {listed(list(stratum.pooled), most=8)}."
    if exempt := [stratum.category for stratum in strata if stratum.exempt]:
        yield f"Exempt from floors, but counted overall: {listed(exempt, most=8)}."
