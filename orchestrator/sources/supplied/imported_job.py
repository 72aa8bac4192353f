"""An evaluation job that someone else ran: its answers and its scores, joined to the rows by their texts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from orchestrator.common import files
from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical, counted, digest
from orchestrator.config.candidate import Candidate, Content
from orchestrator.config.config import Config, locate
from orchestrator.dataset.tables.reader import MAX_TABLE_BYTES
from orchestrator.metrics.marked_metrics import IMPORTED
from orchestrator.metrics.metric import Metric
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.evidence import Evidence, Score
from orchestrator.records.rows import Row
from orchestrator.scoring.replies import Reply
from orchestrator.sources.piece_folder import OUTPUT
from orchestrator.sources.source import Inputs, StoredPiece, Supply
from orchestrator.sources.supplied.prompt_frames import prompts_of
from orchestrator.sources.supplied.supplied_source import SuppliedSource, store_lines
lazy from orchestrator.aws.bedrock.evaluation_jobs import finished_job_outputs
lazy from orchestrator.sources.jobs.job_output import OutputRow, read_output

_OTHER_REFERENCE = Score(None, "the job scored it against a reference that is not this row's truth")


@dataclass(frozen=True, slots=True)
class _Result:
    row: str
    reply: Reply | None
    scores: dict[str, Score]


class ImportedJob(SuppliedSource):
    name, label = IMPORTED, "imported job"
    is_free = is_judge = True
    why_unanswered = "the job's output has no answer for this row"

    def serves(self, config: Config, candidate: str) -> bool:
        return bool(_job(config, candidate))

    def needs_aws(self, config: Config) -> bool:
        return any(_is_arn(_job(config, name)) for name in config.settings.candidates)

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        """Until the output is read, a check's word is taken for it."""
        found = (name for content in config.contents.values() for name in content.scores)
        return tuple(map(metric_named, dict.fromkeys((*_checked(config), *found))))

    def supplies(self, inputs: Inputs, candidates: Sequence[Candidate]) -> Iterator[tuple[str, Supply]]:
        for candidate in candidates:
            job = _job(inputs.config, candidate.name)
            unread = _is_arn(job) and inputs.aws is None
            yield candidate.name, Supply(Content(hash=digest(job))) if unread else _supply(inputs, candidate.name, job)

    def replies(self, stored: StoredPiece) -> Mapping[str, Reply]:
        return {result.row: result.reply for result in _results(stored) if result.reply}

    def read(self, stored: StoredPiece) -> Evidence:
        found, results = super().read(stored), {result.row: result.scores for result in _results(stored)}
        content, scores = stored.candidate.content, {}
        unanswered = [row for row, reply in self.replies(stored).items() if not reply.said]
        for metric in map(metric_named, content.scores if content else ()):
            unscored, nothing_said = Score(None, "the job gave no score"), Score(metric.worst, "No whole answer.")
            own = {row.id: results.get(row.id, {}).get(metric.name, unscored) for row in stored.sample.rows}
            scores[metric.name] = own | dict.fromkeys(unanswered, nothing_said)
        notes = list(found.notes)
        if others := sum(_OTHER_REFERENCE in own.values() for own in results.values()):
            notes.append(
                f"{stored.candidate.name}'s job had another reference than the truth for {counted(others, 'row')}, "
                "whose scores against it are left out."
            )
        return replace(found, scores=found.scores | scores, notes=tuple(notes))


def _job(config: Config, candidate: str) -> str:
    answers = config.settings.candidates[candidate].answers
    return (answers and answers.job) or ""


def _is_arn(job: str) -> bool:
    return job.startswith("arn:")


def _checked(config: Config) -> list[str]:
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    return [check.metric for check in checks if check.metric.startswith(f"{IMPORTED}.")]


def _results(stored: StoredPiece) -> list[_Result]:
    return files.Journal(stored.folder.part_file(1, OUTPUT), _Result).read()


def _supply(inputs: Inputs, candidate: str, job: str) -> Supply:
    where, rows = inputs.config.document.point_at("candidates", candidate, "answers", "job"), inputs.sample.rows
    try:
        lines = [line for content in _outputs(inputs, job).values() for line in read_output(content, IMPORTED)]
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if not lines:
        raise InputError(f"{where} holds no job result. Name the job's output, and not its dataset.")
    hashed = sorted(((digest(line), line) for line in lines), key=lambda pair: pair[0])
    if not (results := list(_joined(rows, [line for _, line in hashed]))):
        raise InputError(
            f"{where}: none of the job's {counted(len(lines), 'prompt')} holds the text of a row of this run. "
            "Check that its dataset was made from this history."
        )
    names = sorted({name for line in lines for name in line.scores})
    for name in (name for name in _checked(inputs.config) if name not in names):
        raise InputError(f"{where} has no score {name}, which the criterion checks. {suggestion(name, names)}")
    return Supply(Content(hash=digest([own for own, _ in hashed]), scores=tuple(names)), partial(store_lines, results))


def _outputs(inputs: Inputs, job: str) -> dict[str, bytes]:
    if _is_arn(job) and inputs.aws:
        return finished_job_outputs(inputs.aws, job)
    path = locate(inputs.root, job)
    if not path.is_file():
        raise InputError(f"{path} is no file. Give the job's ARN, or its file whose name ends in _output.jsonl.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_TABLE_BYTES:,} bytes.")
    return {path.name: path.read_bytes()}


def _joined(rows: Sequence[Row], lines: Sequence[OutputRow]) -> Iterator[_Result]:
    """No line serves two rows. Of those with one prompt, a row takes one that was scored against its own truth."""
    waiting = defaultdict(list)
    for line in lines:
        waiting[canonical(line.prompt)].append(line)
    prompts = prompts_of(rows, waiting)
    left = {row.id: row for row in rows if row.id in prompts}
    for own_truth in (True, False):
        for row in list(left.values()):
            alike = waiting[prompts[row.id]]
            for line in [line for line in alike if not own_truth or _refers_to(line, row)][:1]:
                alike.remove(line)
                del left[row.id]
                void = [] if own_truth else [name for name in line.scores if metric_named(name).reads_truth]
                yield _Result(row.id, line.reply, line.scores | dict.fromkeys(void, _OTHER_REFERENCE))


def _refers_to(line: OutputRow, row: Row) -> bool:
    """The reference may be JSON, with its characters escaped."""
    reference = canonical(line.reference)
    return all(
        any(
            canonical(form) in reference
            for form in (label, json.dumps(label)[1:-1], json.dumps(label, ensure_ascii=False)[1:-1])
        )
        for label in row.truth
    )
