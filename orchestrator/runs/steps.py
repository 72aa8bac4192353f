"""A run, step by step."""

import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace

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
from orchestrator.runs.opening import RunOptions, open_run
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
from orchestrator.workspace.signed_terms import sample_hash
from orchestrator.workspace.workspace import Workspace


def run_evaluation(workspace: Workspace, aws: Aws | None, options: RunOptions, progress: Progress) -> Result:
    budget = Budget(workspace.config.settings.max_spend_usd)
    with ExitStack() as until_stored, changing(workspace, aws) as checkpoint:
        draw = _rows(workspace.whole, options)

        def run(chosen: Workspace, options: RunOptions) -> Result:
            prompts = all_prompts(chosen, draw, options.slice)
            if aws:
                require_ready(aws, chosen.config)
            ready, supplies = supplied(chosen, draw.sample(options.slice), aws, live=True)
            if options.holdout and (early := _passed_early(ready, draw, aws, progress)):
                names = [*early, *_beside(early.values(), workspace.whole, draw)]
                completing = RunOptions(if_changed=True, detach=options.detach, references=tuple(early))
                reference = run(workspace.whole.only(names), completing)
                if reference.findings is None:
                    return reference
            record_shown(ready, draw, draw.sample(options.slice).rows)
            folder = open_run(ready, draw, prompts, aws.identity if aws else None, options, progress)
            gathering, tasks = _gathering(ready, aws, folder, prompts, supplies, budget, progress, checkpoint)
            if not buy_evidence(
                gathering, tasks, all_rows=options.all_rows, references=options.references, detach=options.detach
            ):
                return _left_waiting(ready, folder, gathering.waiting())
            until_stored.enter_context(delivering(folder.path))
            return conclude(ready, folder)

        result = run(workspace, options)
        if gaps := gaps_to_fill(RunFolder(result.folder), however_often=options.if_changed):
            progress.note(
                f"The service left {counted(len(gaps), 'row')} unscored. Repeat the command to buy only those."
            )
        return result


def _passed_early(workspace: Workspace, draw: Draw, aws: Aws | None, progress: Progress) -> dict[str, RunFolder]:
    """Whoever passes the hold-out is about to be accepted. So its reference is completed first."""
    rows, sandbox = sample_hash(draw.working), bool(aws and aws.identity.sandbox)
    if early := passed_early(workspace, variants_of(workspace, draw), rows=rows, sandbox=sandbox):
        progress.note(f"First, the rest of the working sample for {listed([*early])}: the regression gate needs it.")
    return early


def _beside(runs: Collection[RunFolder], workspace: Workspace, draw: Draw) -> list[str]:
    """The unchanged models of those runs. Their evidence is reused, so that each is later compared with itself."""
    ran = {(name, v) for run in runs for name, v in run.manifest.variants.items() if name not in run.failures()}
    return [c.name for c in workspace.config.model_candidates if (c.name, variant_of(workspace, c, draw.pool)) in ran]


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
    aws: Aws | None,
    folder: RunFolder,
    prompts: dict[str, tuple[Prompt, ...]],
    supplies: dict[str, Supply],
    budget: Budget,
    progress: Progress,
    checkpoint: Callable[[], None],
) -> tuple[Gathering, Tasks]:
    one_at_a_time = threading.Lock()

    def heartbeat() -> None:
        with one_at_a_time:
            checkpoint()
        if folder.stopped:
            raise EvaluationError(f"Run {folder.id} was stopped. The next `run` keeps what it had finished.")

    config = workspace.config
    targets = resolve_targets(aws, config, folder) if aws else {}
    context = RunContext(
        connection=aws,
        config=config,
        root=workspace.root,
        run=folder.id,
        place=place(config),
        budget=budget,
        progress=progress,
        heartbeat=heartbeat,
        supplies=supplies,
    )
    tasks = Tasks(config=config, folder=folder, sample=folder.sample(), prompts=prompts, targets=targets)
    if config.settings.max_spend_usd:
        context.budget.spend(sum(spent_on(task, {folder.id, *folder.manifest.continues}) for task in tasks.whole()))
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
