"""A run's wrong rows, sorted into mistakes and labels, and weighted back to traffic."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum

from orchestrator.common.labels import Aliases, label_key, label_set
from orchestrator.records.evidence import BASELINE, HISTORY, Evidence
from orchestrator.records.results.mistake_analysis import (
    CandidateMistakes,
    DoubtedTruth,
    LabelScore,
    Mistake,
    Mistakes,
    WrongRow,
)
from orchestrator.records.rows import Row
from orchestrator.scoring.scored_run import Run

type Labels = frozenset[str]


def answering(run: Run) -> dict[str, Evidence]:
    """By candidate, the answers that `match` reads, for those that were asked about any row."""
    found = {name: run.find(name, "match") for name in run.evaluated}
    return {name: evidence for name, evidence in found.items() if evidence and run.asked(evidence).rows}


def mistakes_in(run: Run, candidates: Iterable[str], category: str | None = None) -> Mistakes:
    """Of `candidates`, those that are `answering`. Every candidate has a say in the truths to check."""
    evidence, vocabulary = answering(run), _Vocabulary(run.config.alias_keys)
    vocabulary.learn(run.config.aliases.values())
    vocabulary.learn(label for row in run.sample.rows for label in row.truth)
    return Mistakes(
        run=run.manifest.run,
        slice=run.manifest.slice,
        sandbox=run.manifest.sandbox,
        category=category,
        candidates={n: _counted(run, evidence[n], category, vocabulary) for n in candidates if n in evidence},
        truths_to_check=tuple(_doubted_truths(run, list(evidence.values()), category, vocabulary)),
    )


@dataclass(frozen=True)
class _Vocabulary:
    """Labels as scoring compares them, each under the first spelling that it was met in."""

    aliases: Aliases
    spellings: dict[str, str] = field(default_factory=dict)
    sets: dict[tuple[str, ...], Labels] = field(default_factory=dict)

    def learn(self, labels: Iterable[str]) -> None:
        for label in labels:
            key = label_key(label)
            self.spellings.setdefault(self.aliases.get(key, key), label)

    def labels(self, items: tuple[str, ...]) -> Labels:
        if items not in self.sets:
            self.learn(items)
            self.sets[items] = frozenset(self.spellings[key] for key in label_set(items, self.aliases))
        return self.sets[items]

    def given(self, evidence: Evidence, row: Row) -> Labels | None:
        answer = evidence.answers.get(row.id)
        return None if answer is None or answer.problem else self.labels(answer.items)


def _counted(run: Run, evidence: Evidence, category: str | None, vocabulary: _Vocabulary) -> CandidateMistakes:
    asked = run.asked(evidence)
    shares = asked.shares if category is None else {category: 1}
    groups = {name: asked.by_category[name] for name in shares}
    worth = {name: 100 * float(shares[name]) / max(len(rows), 1) for name, rows in groups.items()}
    points = {row.id: worth[name] for name, rows in groups.items() for row in rows}
    pairs = {row.id: (vocabulary.labels(row.truth), vocabulary.given(evidence, row)) for row in asked.rows_of(category)}
    wrong = [
        _wrong_row(row, evidence, points[row.id])
        for row in asked.rows_of(category)
        if pairs[row.id][0] != pairs[row.id][1]
    ]
    costs: dict[Mistake, dict[str, float]] = defaultdict(dict)
    for row in wrong:
        own = _mistakes_of(row, *pairs[row.id])
        for mistake in own:
            costs[mistake][row.id] = row.points / len(own)
    mistakes = [replace(each, points=fsum(cost.values()), rows=tuple(cost)) for each, cost in costs.items()]
    mistakes += [
        Mistake(kind="unscored", reason=f"no row of {name} was asked", points=worth[name])
        for name, rows in groups.items()
        if not rows
    ]
    return CandidateMistakes(
        candidate=evidence.candidate,
        asked=len(pairs),
        points=fsum(mistake.points for mistake in mistakes),
        mistakes=tuple(sorted(mistakes, key=lambda mistake: -mistake.points)),
        labels=tuple(sorted(_label_scores(pairs, points), key=lambda score: (-score.points, score.label))),
        wrong=tuple(wrong),
    )


def _wrong_row(row: Row, evidence: Evidence, points: float) -> WrongRow:
    answer, score = evidence.answers.get(row.id), evidence.scores["match"].get(row.id)
    return WrongRow(
        id=row.id,
        category=row.category,
        text=row.text,
        truth=row.truth,
        answer=answer.items if answer and not answer.problem else None,
        reply=answer.text if answer else None,
        problem=answer.problem if answer else (score and score.note) or "no answer was recorded",
        points=points,
    )


def _mistakes_of(row: WrongRow, true: Labels, given: Labels | None) -> list[Mistake]:
    if given is None:
        return [Mistake(kind="unscored" if row.reply is None else "failed", reason=row.problem)]
    missed, added = sorted(true - given), sorted(given - true)
    if len(missed) == len(added) == 1:
        return [Mistake(kind="confused", truth=missed[0], answer=added[0])]
    return [Mistake(kind="missed", truth=each) for each in missed] + [
        Mistake(kind="added", answer=each) for each in added
    ]


def _label_scores(
    pairs: Mapping[str, tuple[Labels, Labels | None]], points: Mapping[str, float]
) -> Iterator[LabelScore]:
    found: dict[str, tuple[list[str], list[str], list[str]]] = defaultdict(lambda: ([], [], []))
    for row, (true, given) in pairs.items():
        for label in true.union(given or ()):
            right, missed, added = found[label]
            (added if label not in true else right if label in (given or ()) else missed).append(row)
    for label, (right, missed, added) in found.items():
        hit, lacking, extra = (fsum(points[row] for row in rows) for rows in (right, missed, added))
        yield LabelScore(
            label=label,
            precision=hit / (hit + extra) if hit + extra else None,
            recall=hit / (hit + lacking) if hit + lacking else None,
            true_rows=len(right) + len(missed),
            points=lacking + extra,
            missed=tuple(missed),
            added=tuple(added),
        )


def _doubted_truths(
    run: Run, candidates: Sequence[Evidence], category: str | None, vocabulary: _Vocabulary
) -> Iterator[DoubtedTruth]:
    """A candidate that waves never asked about a row has no say in it, nor has a baseline that is not recorded."""
    baseline = run.find(BASELINE, "match", HISTORY)
    for row in run.sample.rows_of(category):
        asked = [each for each in candidates if each.scope is None or row.id in each.scope]
        voices = [*asked, baseline] if baseline and row.id in baseline.answers else asked
        answers = {vocabulary.given(voice, row) for voice in voices}
        if len(voices) > 1 and len(answers) == 1 and answers.isdisjoint({None, vocabulary.labels(row.truth)}):
            yield DoubtedTruth(
                id=row.id,
                category=row.category,
                text=row.text,
                truth=row.truth,
                answer=asked[0].answers[row.id].items,
                candidates=tuple(each.candidate for each in asked),
                baseline=len(voices) > len(asked),
            )
