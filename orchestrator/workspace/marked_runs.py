"""Finding the latest marks on the accepted variant, for its re-evaluation to carry forward."""

from collections.abc import Iterator, Sequence
from itertools import islice

from orchestrator.common.errors import EvaluationError
from orchestrator.config.config import Config
from orchestrator.records.evidence import Evidence
from orchestrator.records.manifest import Manifest
from orchestrator.scoring.carried_marks import correction_for, discernment
from orchestrator.scoring.earlier_marks import WHOLE, EarlierMarks, answer_hash
from orchestrator.scoring.judge_correction import Correction, judge_reviews, marks_on
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.review_sheets import was_marked
from orchestrator.workspace.run_folder import RunFolder

MARKED_RUNS_READ = 5


def earlier_marks(config: Config, wanted: Manifest, runs: Sequence[RunFolder]) -> dict[str, EarlierMarks]:
    """By metric, for a run that is about to begin. `runs` are those on either slice, oldest first."""
    if not (wanted.reevaluated and (metrics := judge_reviews(config))):
        return {}
    alike = [run for run in reversed(runs) if run.finished and run.manifest.sandbox == wanted.sandbox]
    own_first = sorted(_since_lost_no_go(wanted, alike), key=lambda run: _name_in(run.manifest, wanted) is None)
    marked = list(islice(_readable([r for r in own_first if was_marked(r.reviews_path, r.id)]), MARKED_RUNS_READ))
    found = {
        m: _latest(config, wanted, m, [run for run in marked if _judged_alike(run, config, m)], alike) for m in metrics
    }
    return {metric: marks for metric, marks in found.items() if marks}


def _since_lost_no_go(wanted: Manifest, runs: Sequence[RunFolder]) -> list[RunFolder]:
    """A NO-GO whose folder is not here may have come from newer marks than those of any run before it."""
    here, variant = {run.id for run in runs}, wanted.accepted_variant or ""
    lost = [look for look in wanted.looks if look.sandbox == wanted.sandbox and look.run not in here]
    return [run for run in runs if not any(look.failed(variant) and look.order > run.manifest.order for look in lost)]


def _latest(
    config: Config, wanted: Manifest, metric: str, marked: Sequence[Run], runs: Sequence[RunFolder]
) -> EarlierMarks | None:
    """The newest marks count whatever they say, and while they are too few, no older ones stand in for them.

    Those on every candidate's answers show how good the judge is.
    """
    reviews = [(run, review) for run in marked if (review := judge_reviews(run.config).get(metric))]
    pairs = {
        answer_hash(row, judged.answers[row]): (mark, scores.get(row))
        for run, review in reversed(reviews)
        for name in run.evaluated
        if (judged := run.find(name, metric)) and (scores := judged.values(metric))
        for row, mark in marks_on(run, name, metric, review).items()
    }
    for run, review in reviews:
        if (name := _name_in(run.manifest, wanted)) is None or not marks_on(run, name, metric, review):
            continue
        if (correction := correction_for(run, name, metric, review)) is None:
            return None
        if isinstance(correction, Correction):
            if (judged := _on_working_rows(run, runs, config, wanted, metric)) is None:
                return None
            return EarlierMarks(
                run=run.manifest.run,
                levels={c or WHOLE: correction.measure(c).reading() for c in (None, *run.sample.shares)},
                answers={row: answer_hash(row, answer) for row, answer in judged.answers.items()},
                scores=judged.values(metric),
                marked=tuple(pairs),
                discernment=discernment([(mark, score) for mark, score in pairs.values() if score is not None]),
            )
    return None


def _on_working_rows(
    marked: Run, runs: Sequence[RunFolder], config: Config, wanted: Manifest, metric: str
) -> Evidence | None:
    """Marks on the hold-out speak for the variant as it was then, and so for its nearest run on the working rows."""
    then = marked.manifest
    working = [
        run
        for run in runs
        if run.manifest.slice == "working"
        and _name_in(run.manifest, wanted)
        and not (run.manifest.reevaluated and run.manifest.order > then.order)
    ]
    nearest = _readable(sorted(working, key=lambda run: abs(run.manifest.number - then.number)))
    for run in [marked] if then.slice == "working" else nearest:
        judged = run.find(_name_in(run.manifest, wanted) or "", metric)
        if judged and _judged_alike(run, config, metric) and len(run.asked(judged).rows) == len(run.sample.rows):
            return judged
    return None


def _name_in(earlier: Manifest, wanted: Manifest) -> str | None:
    """What an earlier run on the same draw called the accepted variant."""
    same_draw = earlier.signatures and earlier.signatures[-1].terms["rows"] == wanted.signatures[-1].terms["rows"]
    names = (name for name, variant in earlier.variants.items() if variant == wanted.accepted_variant)
    return next(names, None) if same_draw or earlier.sample_hash == wanted.sample_hash else None


def _judged_alike(run: Run, config: Config, metric: str) -> bool:
    source = config.scored_by(metric)
    theirs = run.config
    return metric in theirs.row_metrics and config.source(source).terms(config) == theirs.source(source).terms(theirs)


def _readable(folders: Sequence[RunFolder]) -> Iterator[Run]:
    """Up to the first that is damaged. No other may stand in for it, so the judge is at worst unchecked."""
    for folder in folders:
        try:
            yield folder.load()
        except EvaluationError, OSError:
            return
