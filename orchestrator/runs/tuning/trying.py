"""`try`, step by step: a few working rows go through the sources that need no job, in a scratch folder."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import Any

from orchestrator.aws.bedrock.converse import converse_request
from orchestrator.aws.bedrock.profiles import ensure_profile
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.common import files
from orchestrator.common.errors import BusyError, InputError
from orchestrator.config.config import Config
from orchestrator.config.keys.source_keys import HarnessSettings
from orchestrator.config.place import place
from orchestrator.dataset.sampling.draw import recipe
from orchestrator.economics.meter import deciding_attempts
from orchestrator.economics.tokens import total_input
from orchestrator.preflight.account_checks import require_ready
from orchestrator.records.jobs import Target
from orchestrator.records.progress import Progress
from orchestrator.records.results.tryouts import RowRequest, TriedAnswer, TriedRow, Tryout
from orchestrator.records.rows import Draw, Prompt, Row
from orchestrator.runs.gathering import Gathering
from orchestrator.runs.opening import blank_manifest
from orchestrator.runs.reuse import new_pieces
from orchestrator.runs.supplying import supplied
from orchestrator.runs.tasks import Tasks
from orchestrator.runs.tuning.rows_to_try import RowChoice, rows_to_try
from orchestrator.signing.shown_rows import record_shown
from orchestrator.signing.signed_rows import all_prompts, current_draw
from orchestrator.sources.budget import Budget
from orchestrator.sources.source import RunContext, Task
from orchestrator.state import access
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace

RUN = "try"
"""What its calls carry in place of a run's id."""

ROWS_AT_ONCE = 8


@dataclass(frozen=True, kw_only=True)
class Questions:
    """All that is settled before any model is called. `workspace` has no jobs, and keeps no state in S3."""

    workspace: Workspace
    draw: Draw
    rows: tuple[Row, ...]
    prompts: Mapping[str, tuple[Prompt, ...]]


def questions_for(workspace: Workspace, state: Aws | None, choice: RowChoice) -> Questions:
    draw = _draw(workspace.whole, state)
    rows = {row.id: row for row in draw.working.rows}
    questions = Questions(
        workspace=replace(workspace, config=_calls_only(workspace.config)),
        draw=draw,
        rows=tuple(rows[row] for row in rows_to_try(workspace, draw, choice)),
        prompts=all_prompts(workspace, draw, "working"),
    )
    record_shown(workspace, draw, questions.rows)
    return questions


def _draw(workspace: Workspace, state: Aws | None) -> Draw:
    """Rows that are already drawn need neither the bucket nor a turn of their own, so `try` works beside a run."""
    stored = workspace.draw()
    drawn = stored is not None and stored.recipe == recipe(workspace.config)
    try:
        with access.changing(workspace, None if drawn else state):
            return current_draw(workspace)
    except BusyError:
        if not drawn:
            raise
    return current_draw(replace(workspace, saves_draws=False))


def _calls_only(config: Config) -> Config:
    own = config.settings
    aws = own.aws and replace(own.aws, state="local")
    settings = replace(own, aws=aws, harness=own.harness or HarnessSettings(), jobs=None)
    return replace(config, settings=settings, judge=None)


def requests_for(questions: Questions) -> list[RowRequest]:
    config = questions.workspace.config
    if not config.models:
        raise InputError("Only a Bedrock model is sent a request, and none of these candidates is one.")
    prompts = {(name, prompt.row): prompt for name in config.models for prompt in questions.prompts[name]}
    return [
        RowRequest(
            row=row.id,
            candidate=name,
            request=converse_request(
                config.candidate(name),
                prompt := prompts[name, row.id],
                _stand_ins(prompt),
                profile_arn=model,
                run=RUN,
                category=row.category,
            ),
        )
        for row in questions.rows
        for name, model in config.models.items()
    ]


def _stand_ins(prompt: Prompt) -> list[tuple[str, Any]]:
    return [(file.format, f"<the bytes of {file.path}>") for file in prompt.files]


def try_out(questions: Questions, aws: Aws | None, progress: Progress, on_row: Callable[[TriedRow], object]) -> Tryout:
    draw, sandbox = questions.draw, bool(aws and aws.identity.sandbox)
    if aws:
        require_ready(aws, questions.workspace.config)
    workspace, supplies = supplied(questions.workspace, draw.working, aws, live=True)
    config = workspace.config
    context = RunContext(
        connection=aws,
        config=config,
        root=workspace.root,
        run=RUN,
        place=place(config),
        budget=Budget(config.settings.max_spend_usd),
        progress=progress,
        heartbeat=lambda: None,
        supplies=supplies,
    )
    gathering = Gathering(context)
    targets, refusals = _targets(aws, config) if aws else ({}, {})
    manifest = blank_manifest(workspace, draw, "working", sandbox=sandbox, explore=True)
    workspace.look_folder.save(replace(manifest.look(), purpose="try"))
    pieces = new_pieces(config, questions.prompts, sample_hash="", account="", run=RUN, at=manifest.at)
    tried = []
    for rows in _batches(questions.rows):
        with tempfile.TemporaryDirectory(prefix="bedrock-eval-") as scratch:
            folder, sample = RunFolder(Path(scratch)), draw.working.only({row.id for row in rows})
            files.save(folder.path / "run.json", replace(manifest, pieces=tuple(pieces)))
            asking = Tasks(config=config, folder=folder, sample=sample, prompts=questions.prompts, targets=targets)
            tasks = [asking.task(piece) for piece in pieces]
            for task in tasks:
                if refusal := refusals.get(task.candidate.name):
                    task.end(failure=refusal)
            gathering.gather(tasks, detach=False)
            tried += (answered := _answered(rows, [asking.task(piece) for piece in pieces]))
        for row in answered:
            on_row(row)
    return Tryout(sandbox=sandbox, rows=tuple(tried))


def _batches(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """The first row goes alone, so that it is shown without waiting for the slowest of several."""
    yield rows[:1]
    yield from batched(rows[1:], ROWS_AT_ONCE, strict=False)


def _targets(aws: Aws, config: Config) -> tuple[dict[str, Target], dict[str, str]]:
    """Each model's tagged profile, or why AWS gives it none. So few calls need no look at the quotas."""
    targets, refusals = {}, {}
    for candidate in config.model_candidates:
        try:
            profile = ensure_profile(aws, config, candidate)
        except AwsError as error:
            if error.transient:
                raise
            refusals[candidate.name] = str(error)
        else:
            targets[candidate.name] = Target(
                profile_arn=profile.arn, model=profile.model, destinations=profile.destinations
            )
    return targets, refusals


def _answered(rows: Sequence[Row], tasks: Sequence[Task]) -> list[TriedRow]:
    names = dict.fromkeys(task.candidate.name for task in tasks)
    answers = {name: dict(_answers([task for task in tasks if task.candidate.name == name])) for name in names}
    return [
        TriedRow(
            id=row.id,
            category=row.category,
            text=row.text,
            truth=row.truth if tasks[0].config.settings.history.columns.truth else None,
            answers={name: own[row.id] for name, own in answers.items()},
        )
        for row in rows
    ]


def _answers(tasks: Sequence[Task]) -> Iterator[tuple[str, TriedAnswer]]:
    """One candidate's, by row. Its first source gives the answer, and any other only scores it."""
    first, evidence = tasks[0], [task.source.read(task) for task in tasks]
    attempts, ending = deciding_attempts(first.attempts), first.ending()
    scores = {metric: found.values(metric) for found in evidence for metric in found.scores}
    for prompt in first.prompts:
        answer, attempt = evidence[0].answers.get(prompt.row), attempts.get(prompt.row)
        usage, error = attempt.metered if attempt else None, attempt.error if attempt else None
        why_none = (ending and ending.failure) or "it has no answer for this row"
        yield (
            prompt.row,
            TriedAnswer(
                candidate=first.candidate.name,
                prompt=prompt.joined if first.candidate.settings.model else None,
                reply=answer.text if answer and not error else None,
                answer=answer.items if answer and not answer.problem else None,
                problem=error or (answer.problem if answer else why_none),
                scores={metric: values[prompt.row] for metric, values in scores.items() if prompt.row in values},
                input_tokens=total_input(usage) if usage else None,
                output_tokens=usage.output if usage else None,
                seconds=attempt.elapsed if attempt else None,
            ),
        )
