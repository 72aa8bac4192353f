"""Which rows go into which job."""

import itertools
import json
from collections.abc import Mapping, Set

from orchestrator.aws.bedrock.evaluation_jobs import answers_label
from orchestrator.common import files
from orchestrator.dataset.prompts.job_datasets import DatasetPart, dataset_parts
from orchestrator.sources.jobs.job_output import SentRows, first_answers, sent_parts
from orchestrator.sources.piece_folder import ROWS
from orchestrator.sources.source import Task


def planned_parts(task: Task, *, takes_answers: bool) -> dict[int, DatasetPart]:
    """Those already sent, and then the rows that none of them has, with the gaps that are to be bought again.

    A gap that has an answer goes with it where the job `takes_answers`, so that only the score is new.
    """
    folder, stored, refill = task.folder, sent_parts(task.folder), task.folder.refill()
    asked = {row.id for row in task.sample.rows}
    sent = [files.load(folder.part_file(part, ROWS), SentRows) for part in stored]
    again = asked.intersection(refill.gaps).difference(*(part.rows for part in sent if part.refill == refill.number))
    wanted = again | asked.difference(*(part.rows for part in sent))
    if task.lender:
        replies = task.lender.source.replies(task.lender)
        new = _parts_of(task, wanted, {row: said for row, reply in replies.items() if (said := reply.said)})
    else:
        answers = first_answers(folder, task.source.name, again) if takes_answers else {}
        new = [*_parts_of(task, wanted - answers.keys(), None), *_parts_of(task, wanted, answers)]
    numbers = (number for number in itertools.count(1) if number not in stored)
    return stored | dict(zip(numbers, new, strict=False))


def holds_answers(part: DatasetPart) -> bool:
    return "modelResponses" in json.loads(part.jsonl.partition(b"\n")[0])


def _parts_of(task: Task, rows: Set[str], answers: Mapping[str, str] | None) -> list[DatasetPart]:
    label = answers_label(task.candidate.name)
    return dataset_parts(task.sample.only(rows), task.prompts, task.candidate.answer, responses=answers, label=label)
