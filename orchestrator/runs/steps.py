"""A run, step by step."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from orchestrator.aws.connection import Aws
from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.text import counted
from orchestrator.common.wording import listed
from orchestrator.config.place import place
from orchestrator.decision.deciding import no_verdict
from orchestrator.planning.adequacy import require_adequate
from orchestrator.preflight.account_checks import require_ready
from orchestrator.records.progress import Progress
from orchestrator.records.rows import Draw, Prompt
from orchestrator.records.verdict import CandidateVerdict
from orchestrator.report.results.result import Result
from orchestrator.runs.buying import buy_evidence
from orchestrator.runs.conclusion import conclude
from orchestrator.runs.gathering import Gathering
from orchestrator.runs.opening import open_run
from orchestrator.runs.supplying import supplied
from orchestrator.runs.targets import resolve_targets
from orchestrator.runs.tasks import Tasks
from orchestrator.signing.shown_rows import record_shown
from orchestrator.signing.signatures import require_honest_share, signed_draw
from orchestrator.signing.signed_rows import all_prompts, current_draw
from orchestrator.signing.variants import variant_of, variants_of
from orchestrator.sources.budget import Budget
from orchestrator.sources.source import RunContext, Supply
from orchestrator.sources.spending import spent_on
from orchestrator.state.access import changing
from orchestrator.workspace.delivery import delivering
from orchestrator.workspace.gaps import gaps_to_fill
from orchestrator.workspace.reference_rows import passed_early
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.run_options import RunOptions
from orchestrator.workspace.signed_terms import sample_hash
from orchestrator.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class _Command:
    """What a command gives to a run. One on the hold-out may need one on the working sample first."""

    aws: Aws | None
    draw: Draw
    budget: Budget
    progress: Progress
    checkpoint: Callable[[], None]
    until_stored: ExitStack


def run_evaluation(workspace: Workspace, aws: Aws | None, options: RunOptions, progress: Progress) -> Result:
    with ExitStack() as until_stored, changing(workspace, aws) as checkpoint:
        draw, budget = _rows(workspace.whole, options), Budget(workspace.config.settings.max_spend_usd)
        command = _Command(
            aws=aws, draw=draw, budget=budget, progress=progress, checkpoint=checkpoint, until_stored=until_stored
        )
        result = _run(workspace, options, command)
        if gaps := gaps_to_fill(RunFolder(result.folder), however_often=options.if_changed):
            progress.note(
                f"The service left {counted(len(gaps), 'row')} unscored. Repeat the command to buy only those."
            )
        return result


def _run(asked: Workspace, options: RunOptions, command: _Command) -> Result:
    aws, draw, sample = command.aws, command.draw, command.draw.sample(options.slice)
    prompts = all_prompts(asked, draw, options.slice)
    if aws:
        require_ready(aws, asked.config)
    workspace, supplies = supplied(asked, sample, aws, live=True)
    if options.holdout and (early := _passed_early(workspace, command)):
        # Its verdict is not the one that was asked for, so it counts as delivered whatever becomes of the hold-out's.
        with ExitStack() as until_stored:
            first = replace(command, budget=Budget(asked.config.settings.max_spend_usd), until_stored=until_stored)
            reference = _complete(asked.whole, early, first, detach=options.detach)
        if reference.findings is None:
            return reference
        options = replace(options, spent_before=first.budget.spent)
    record_shown(workspace, draw, sample.rows)
    folder = open_run(workspace, draw, prompts, aws.identity if aws else None, options, command.progress)
    gathering, tasks = _gathering(workspace, folder, prompts, supplies, command)
    if not buy_evidence(gathering, tasks, options):
        return _left_waiting(workspace, folder, gathering.waiting())
    command.until_stored.enter_context(delivering(folder.path))
    return conclude(workspace, folder)


def _passed_early(workspace: Workspace, command: _Command) -> dict[str, RunFolder]:
    variants, rows = variants_of(workspace, command.draw), sample_hash(command.draw.working)
    return passed_early(workspace, variants, rows=rows, sandbox=bool(command.aws and command.aws.identity.sandbox))


def _complete(workspace: Workspace, early: Mapping[str, RunFolder], command: _Command, *, detach: bool) -> Result:
    """Whoever passes the hold-out is about to be accepted, so the working run that will be its reference is completed.

    That run's other models come along if unchanged, with their evidence, so that each is later compared with itself.
    """
    command.progress.note(
        f"First, the rest of the working sample for {listed([*early])}: the regression gate needs it."
    )
    ran = {(n, v) for run in early.values() for n, v in run.manifest.variants.items() if n not in run.failures()}
    models, pool = workspace.config.model_candidates, command.draw.pool
    unchanged = [model.name for model in models if (model.name, variant_of(workspace, model, pool)) in ran]
    options = RunOptions(if_changed=True, detach=detach, references=tuple(early))
    return _run(workspace.only([*early, *unchanged]), options, command)


def _rows(workspace: Workspace, options: RunOptions) -> Draw:
    config = workspace.config
    draw = current_draw(workspace) if options.explore else signed_draw(workspace)
    if options.holdout and not draw.holdout.rows:
        raise InputError(f"{config.document.point_at('sample', 'holdout')} is 0, so there is no hold-out to run on.")
    if not options.explore:
        require_adequate(config, draw.sample(options.slice))
    require_honest_share(config, draw)
    return draw


def _gathering(
    workspace: Workspace,
    folder: RunFolder,
    prompts: dict[str, tuple[Prompt, ...]],
    supplies: dict[str, Supply],
    command: _Command,
) -> tuple[Gathering, Tasks]:
    one_at_a_time = threading.Lock()

    def heartbeat() -> None:
        with one_at_a_time:
            command.checkpoint()
        if folder.stopped:
            raise EvaluationError(f"Run {folder.id} was stopped. The next `run` keeps what it had finished.")

    config, aws = workspace.config, command.aws
    targets = resolve_targets(aws, config, folder) if aws else {}
    context = RunContext(
        connection=aws,
        config=config,
        root=workspace.root,
        run=folder.id,
        place=place(config),
        budget=command.budget,
        progress=command.progress,
        heartbeat=heartbeat,
        supplies=supplies,
    )
    tasks = Tasks(config=config, folder=folder, sample=folder.sample(), prompts=prompts, targets=targets)
    if config.settings.max_spend_usd:
        runs = {folder.id, *folder.manifest.continues}
        context.budget.spend(folder.manifest.spent_before + sum(spent_on(task, runs) for task in tasks.whole()))
    return Gathering(context), tasks


def _left_waiting(workspace: Workspace, folder: RunFolder, waiting: list[str]) -> Result:
    criterion = None if folder.manifest.explore else workspace.config.settings.criterion
    pending = CandidateVerdict(verdict=None, confirmed=False, reason="Its evidence is not all in.")
    verdict = replace(
        no_verdict(folder.manifest, criterion.rule if criterion else None),
        candidates=dict.fromkeys(workspace.config.settings.candidates, pending),
        waiting=tuple(waiting),
    )
    return Result(folder=folder.path, verdict=verdict, findings=None)
