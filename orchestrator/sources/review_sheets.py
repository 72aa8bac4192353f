"""A blind sheet of answers for people to mark in a spreadsheet, and their marks as evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical, counted, digest, slug
from orchestrator.common.version import FORMAT
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.tables.reader import open_table
from orchestrator.metrics.marked_metrics import HUMAN_METRIC
from orchestrator.records.evidence import REVIEW, Answer, Evidence, Score
from orchestrator.scoring.judge_correction import DEFAULT_REVIEW, judge_reviews, reviewed_rows
from orchestrator.scoring.reasoning import without_reasoning
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.sheet_files import ascii_check, full_check

COLUMNS = ("item", "text", "truth", "answer", "mark", "comment")
MAX_CELL_CHARACTERS = 32_000
MAX_PROBLEMS_SHOWN = 20

_WORDS = {1.0: "yes", 0.5: "partly", 0.0: "no"}
_MARKS = {
    **dict.fromkeys(("yes", "y", "1", "1.0", "true", "pass", "right"), 1.0),
    **dict.fromkeys(("no", "n", "0", "0.0", "false", "fail", "wrong"), 0.0),
    **dict.fromkeys(("partly", "0.5", "0,5"), 0.5),
}


@dataclass(frozen=True, kw_only=True)
class Review:
    """The key to a sheet, kept in the run folder and away from those who mark.

    An item is one answer to one row, whoever gave it. By its code, `full_checks` has a check on its cells, and
    `items` a looser one.
    """

    format: int = FORMAT
    name: str
    run: str
    source: str
    rows: tuple[str, ...]
    items: dict[str, str]
    full_checks: dict[str, str] = field(default_factory=dict)
    marks: dict[str, Score] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SheetLine:
    number: int
    item: str
    shown: tuple[str, ...]
    mark: str
    comment: str


def export_sheet(run: Run, folder: Path, *, name: str, rows: int, source: str | None = None) -> list[Sequence[str]]:
    """The sheet's lines. By default they have the judge's answers, so that the judge can be measured against it."""
    if not HUMAN_METRIC.fullmatch(f"human.{name}"):
        raise InputError(f'"{name}" cannot name a review. Use a short word, such as "usable".')
    known = [each.name for each in run.config.sources]
    source = source or next((each.name for each in run.config.sources if each.is_judge), known[0])
    if source not in known:
        raise InputError(f"Run {run.manifest.run} has no {source} answers. It has: {', '.join(known)}.")
    stored = files.load_if_present(_key_path(folder, name), Review)
    if stored and stored.marks and stored.source != source:
        raise InputError(f'The review "{name}" has marks for {stored.source} answers. Give this one another --name.')
    # Rows that were marked stay in, so that a review cannot be cut down to its better part.
    kept = set(stored.rows if stored and stored.marks else ())
    signed = [review.rows for review in judge_reviews(run.config).values() if review.name == name]
    if not (signed or run.config.awaits_review(f"human.{name}")):
        raise InputError(f'"{name}" is rated in the human job. Give the review another --name.')
    kept |= reviewed_rows(run.sample, max(rows, run.config.review_rows(f"human.{name}"), *signed))
    chosen, lines = [row for row in run.sample.rows if row.id in kept], {}
    no_truth = "" if run.config.settings.history.free_text else "(none)"
    for evidence in filter(None, (run.answered(candidate, source) for candidate in run.evaluated)):
        for row in chosen:
            if answer := evidence.answers.get(row.id):
                cells = (row.text, "; ".join(row.truth) or no_truth, _shown(answer))
                lines[_code(name, row.id, answer)] = [cell[:MAX_CELL_CHARACTERS] for cell in cells]
    review = Review(
        name=name,
        run=run.manifest.run,
        source=source,
        rows=tuple(row.id for row in chosen),
        items={code: ascii_check(cells) for code, cells in lines.items()},
        full_checks={code: full_check(cells) for code, cells in lines.items()},
        marks=stored.marks if stored else {},
    )
    save_review(folder, review)
    given = {code: [_WORDS[mark.value or 0], mark.note] for code, mark in review.marks.items()}
    # The codes are hashes, so their order is a shuffle.
    return [COLUMNS, *([code, *lines[code], *given.get(code, ("", ""))] for code in sorted(lines))]


def next_review(run: Run) -> str:
    """The name of the first review that a judge's score still lacks, or else the usual one."""
    marked = {metric for found in run.evidence if found.source == REVIEW for metric in found.scores}
    names = [review.name for review in judge_reviews(run.config).values()]
    return min(names, key=lambda name: f"human.{name}" in marked, default=DEFAULT_REVIEW)


def read_sheet(path: Path, *, encoding: str) -> list[SheetLine]:
    settings = TableSettings(path=path.name, encoding=encoding, pad_short_rows=True)
    with open_table(path.parent, settings, COLUMNS[:5]) as table:
        item, *shown, mark = (table.column(name) for name in COLUMNS[:5])
        comment = table.column("comment") if "comment" in map(canonical, table.header) else None
        return [
            SheetLine(
                number=number,
                item=canonical(cells[item]),
                shown=tuple(cells[index] for index in shown),
                mark=cells[mark].strip(),
                comment="" if comment is None else cells[comment].strip(),
            )
            for number, cells in table
        ]


def review_for(folder: Path, lines: Sequence[SheetLine]) -> Review | None:
    """The review in a run's `folder` that a sheet was exported from, if any is."""
    items = {line.item for line in lines}
    return next((review for review in _reviews(folder) if items & review.items.keys()), None)


def with_marks(review: Review, lines: Sequence[SheetLine], *, sheet: str) -> Review:
    """Every mark is taken, or none. A blank leaves an earlier mark standing, or else its row unscored."""
    problems, seen, marks = [], dict[str, int](), {}
    alike = Counter(review.items.values())
    for line in lines:
        where = f"{sheet}, row {line.number}:"
        if line.item not in review.items:
            problems.append(f'{where} "{line.item}" is no item of this review.')
        elif line.item in seen:
            problems.append(f"{where} {line.item} is also in row {seen[line.item]}.")
        elif not _is_in_place(line, review, alike):
            lost = ", or were letters lost by not saving as UTF-8" if _may_have_lost_letters(line) else ""
            problems.append(
                f"{where} the text, truth or answer is not {line.item}'s. Was one column sorted alone{lost}?"
            )
        elif line.mark and canonical(line.mark) not in _MARKS:
            problems.append(f'{where} the mark is "{line.mark}". Use yes, no or partly, or leave it blank.')
        elif line.mark:
            marks[line.item] = Score(_MARKS[canonical(line.mark)], line.comment)
        seen.setdefault(line.item, line.number)
    problems += [f"{sheet}: the row of {item} is gone." for item in sorted(review.items) if item not in seen]
    if not problems and not marks:
        problems.append(f"{sheet} has no marks. Put yes, no or partly in its `mark` column.")
    if problems:
        more = len(problems) - MAX_PROBLEMS_SHOWN
        rest = [f"And {counted(more, 'more problem')}."] if more > 0 else []
        raise InputError("\n".join([*problems[:MAX_PROBLEMS_SHOWN], *rest, "Nothing was imported."]))
    return replace(review, marks=review.marks | marks)


def save_review(folder: Path, review: Review) -> None:
    files.save(_key_path(folder, review.name), review)


def was_marked(folder: Path, run: str) -> bool:
    """Whether a sheet of this very run has marks, and not only those that it inherited."""
    return any(review.marks and review.run == run for review in _reviews(folder))


def marks_hash(folder: Path) -> str:
    """Of all that a verdict reads in a run's reviews. Empty if nothing is marked."""
    marked = [(review.name, review.source, review.rows, review.marks) for review in _reviews(folder) if review.marks]
    return digest(marked) if marked else ""


def review_evidence(folder: Path, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    """Marks as `human.<name>`, over the rows drawn for the sheet, each beside the answer that was marked."""
    for review in filter(lambda review: review.marks, _reviews(folder)):
        for marked in (found for found in evidence if found.source == review.source):
            answers = {row: marked.answers[row] for row in review.rows if row in marked.answers}
            scores = dict.fromkeys(review.rows, Score(None, "there was no answer to mark"))
            for row, answer in answers.items():
                scores[row] = review.marks.get(_code(review.name, row, answer), Score(None, "not marked"))
            yield Evidence(
                candidate=marked.candidate,
                source=REVIEW,
                answers=answers,
                scores={f"human.{review.name}": scores},
                scope=frozenset(review.rows),
            )


def _code(name: str, row: str, answer: Answer) -> str:
    return f"item-{digest([name, row, answer.text, answer.problem])[:12]}"


def _shown(answer: Answer) -> str:
    """People mark the answer, and not the reasoning before it."""
    return without_reasoning(answer.text) or f"(no answer: {answer.problem})"


def _is_in_place(line: SheetLine, review: Review, alike: Counter[str]) -> bool:
    """Whether a line shows its own item's cells. `alike` counts the items that have each of the looser checks."""
    loose, full = review.items[line.item], review.full_checks.get(line.item)
    if full is None:
        return ascii_check(line.shown) == loose
    if full_check(line.shown) == full:
        return True
    return _may_have_lost_letters(line) and ascii_check(line.shown) == loose and alike[loose] == 1


def _may_have_lost_letters(line: SheetLine) -> bool:
    """A narrow encoding puts a question mark for each letter that it lacks."""
    return any("?" in cell for cell in line.shown)


def _key_path(folder: Path, name: str) -> Path:
    return folder / f"{slug(name)}.json"


def _reviews(folder: Path) -> Iterator[Review]:
    return (files.load(path, Review) for path in sorted(folder.glob("*.json")))
