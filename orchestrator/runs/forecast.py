"""A run on paper: what it would buy, what that would cost, and what it could decide."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial

from orchestrator.aws.connection import Aws
from orchestrator.common.errors import BusyError, InputError
from orchestrator.common.files import is_read_only
from orchestrator.common.wording import listed, money
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.config.pilot_designs import pilot_designs
from orchestrator.decision.pilot_outcome import pilot_need
from orchestrator.decision.tries.earlier_tries import contenders
from orchestrator.planning.critique import concerns_of, marking_notes, thin_concerns
from orchestrator.planning.power import outlook_of
from orchestrator.planning.spend import JUDGE_INSTRUCTION_TOKENS, JUDGE_REPLY_TOKENS, estimate_spend
from orchestrator.planning.wave_simulation import simulation_of
from orchestrator.records.results.plan import Concern, MeanRows, Outlook, Plan, Purchase, Tokens
from orchestrator.records.rows import Draw, Sample, Slice
from orchestrator.report.wording.price_wording import list_price_note
from orchestrator.runs import token_counts
from orchestrator.runs.opening import blank_manifest
from orchestrator.runs.supplying import supplied
from orchestrator.signing.signed_rows import all_prompts, catalogue_gaps, current_draw, pilot_rates
from orchestrator.sources.source_table import source_named
from orchestrator.state import access
from orchestrator.workspace.known_looks import earlier_looks
from orchestrator.workspace.reference_rows import gated_sources
from orchestrator.workspace.workspace import Workspace


def plan_run(
    workspace: Workspace,
    aws: Aws | None,
    *,
    sandbox: bool = False,
    holdout: bool = False,
    expect: Mapping[str, float] | None = None,
) -> Plan:
    """Without `aws`, no token is counted. Of the hold-out only the shape is used, and never a text."""
    reached, unreached = token_counts.reach(aws) if aws else (None, [])
    sandbox = reached.identity.sandbox if reached else sandbox
    config, draw = workspace.config, _draw(workspace, aws if reached else None)
    side: Slice = "holdout" if holdout else "working"
    if not (sample := draw.sample(side)).rows:
        raise InputError(f"{config.document.point_at('sample', 'holdout')} is 0, so there is no hold-out to plan for.")
    workspace, _ = supplied(workspace, sample, reached, live=False)
    outlook, flaws = _statistics(workspace, draw, sample, expect or {}, sandbox=sandbox)
    tokens, uncounted = _tokens(workspace, reached, draw, sandbox=sandbox)
    accepted = None if holdout else workspace.acceptance(sandbox=sandbox)
    mean = outlook.scenarios[0].rows if outlook else None
    purchases = tuple(_purchases(config, len(sample.rows), tokens, mean, accepted.candidate if accepted else None))
    usd, priced = _total_usd(purchases), all(purchase.usd for purchase in purchases)
    expected = [purchase.expected for purchase in purchases if purchase.expected]
    return Plan(
        sandbox=sandbox,
        slice=side,
        rows={category: len(rows) for category, rows in sample.by_category.items()},
        tokens={name: tokens[name] for name in config.models},
        purchases=purchases,
        usd=usd if priced else None,
        expected_usd=_total_usd(expected) if priced and expected else None,
        outlook=outlook,
        pilots=tuple(map(pilot_need, pilot_designs(config.settings))),
        concerns=(*flaws, *thin_concerns(config, sample), *_money_concerns(config, tokens, usd)),
        notes=(
            *catalogue_gaps(workspace, draw),
            *unreached,
            *uncounted,
            *marking_notes(config),
            *_cost_notes(config, tokens),
        ),
    )


def _draw(workspace: Workspace, aws: Aws | None) -> Draw:
    """A new draw is saved, unless the folder is read-only or another command is at work in it."""
    try:
        with access.changing(workspace, aws):
            return current_draw(workspace)
    except BusyError:
        access.refresh(workspace, aws)
    except OSError as error:
        if not is_read_only(error):
            raise
    return current_draw(replace(workspace, saves_draws=False))


def _statistics(
    workspace: Workspace, draw: Draw, sample: Sample, expect: Mapping[str, float], *, sandbox: bool
) -> tuple[Outlook | None, list[Concern]]:
    config = workspace.config
    if config.settings.criterion is None and not expect:
        return None, []
    k = _contenders(workspace, draw, sample.slice, sandbox=sandbox)
    counts = tuple(len(rows) for rows in sample.by_category.values())
    simulation = replace(simulation_of(config, draw.working, k=k), counts=counts)
    outlook = outlook_of(config, simulation, expected=expect, rates=pilot_rates(workspace))
    return outlook, concerns_of(config, draw.working, simulation)


def _contenders(workspace: Workspace, draw: Draw, side: Slice, *, sandbox: bool) -> int:
    """The `k` that the run's deciding candidate will be held to."""
    manifest = blank_manifest(workspace, draw, side, sandbox=sandbox, explore=False)
    manifest = replace(manifest, looks=earlier_looks(workspace, draw, manifest.variants))
    chosen = {manifest.accepted.candidate} & manifest.variants.keys() if manifest.accepted else set()
    return max(contenders(manifest, name) for name in chosen or manifest.variants)


def _tokens(workspace: Workspace, aws: Aws | None, draw: Draw, *, sandbox: bool) -> tuple[dict[str, Tokens], list[str]]:
    config, prompts = workspace.config, all_prompts(workspace, draw, "working")
    runs = [run for run in workspace.runs() if run.manifest.sandbox == sandbox]
    known = {c.name: found for c in config.candidates if (found := token_counts.measured(c, prompts[c.name], runs))}
    unknown = {name: own for name, own in prompts.items() if name not in known}
    counted, notes = token_counts.counted_by(aws, config, workspace.root, unknown) if aws and unknown else ({}, [])
    return {name: (known | counted).get(name) or token_counts.estimated(own) for name, own in prompts.items()}, notes


def _purchases(
    config: Config, rows: int, tokens: Mapping[str, Tokens], mean: MeanRows | None, accepted: str | None
) -> Iterator[Purchase]:
    for candidate in config.candidates:
        sources = config.sources_for(candidate.name)
        # People rate every row, so every row needs its answer.
        in_full = {name for source in sources if source.waits_for_people for name in (source.name, sources[0].name)}
        if accepted:
            in_full.update(
                [s.name for s in sources] if candidate.name == accepted else gated_sources(config, candidate.name)
            )
        for source in sources:
            purchase = partial(_purchase, config, candidate, source.name, tokens[candidate.name])
            expected = purchase(round(mean.jobs if source.runs_as_job else mean.calls)) if mean else None
            whole = purchase(rows)
            yield replace(whole, expected=whole if expected and source.name in in_full else expected)


def _total_usd(purchases: Iterable[Purchase]) -> tuple[float, float]:
    """Of those that are priced."""
    ranges = [purchase.usd for purchase in purchases if purchase.usd]
    return sum(least for least, _ in ranges), sum(most for _, most in ranges)


def _purchase(config: Config, candidate: Candidate, source: str, tokens: Tokens, rows: int) -> Purchase:
    spend = source_named(source).spend(config, candidate, rows, tokens)
    return Purchase(candidate=candidate.name, source=source, **asdict(spend))


def _money_concerns(config: Config, tokens: Mapping[str, Tokens], usd: tuple[float, float]) -> Iterator[Concern]:
    if (cap := config.settings.max_spend_usd) and usd[1] > cap:
        verb = "will" if usd[0] > cap and config.settings.sample.allocation != "waves" else "may"
        message = f"The run {verb} cost more than max_spend_usd ({money(cap, 'USD')}), and would then stop part-way."
        yield Concern(kind="over_budget", message=message)
    checks = config.settings.criterion.checks if config.settings.criterion else ()
    ceilings = [check.at_most for check in checks if check.metric == "cost_per_call" and check.at_most]
    # What a cache will save is not known beforehand.
    for candidate in (c for c in config.model_candidates if ceilings and not c.prompt.cache):
        own = tokens[candidate.name]
        call = estimate_spend(candidate, own, calls=1)
        if call.usd and call.usd[0] > min(ceilings):
            message = (
                f"A call to {candidate.name} will cost about {money(call.usd[0], 'USD')} or more, "
                f"and cost_per_call allows {money(min(ceilings), 'USD')}."
            )
            yield Concern(kind="cannot_pass", message=message)


def _cost_notes(config: Config, tokens: Mapping[str, Tokens]) -> Iterator[str]:
    unpriced = [c.name for c in config.model_candidates if not c.is_priced]
    if config.judge and not config.judge.usd_per_million:
        unpriced.append("the judge")
    if unpriced:
        yield f"Cost is unknown without `usd_per_million` for {listed(unpriced)}. No list price is known here."
    yield from filter(None, [list_price_note(config, judge=True)])
    if functions := [c.name for c in config.candidates if c.settings.function]:
        yield f"What a function costs is not known beforehand: {listed(functions)}."
    if any(tokens[name].output is None for name in config.models):
        yield "Until a run has measured them, answers are costed from 1 token up to max_tokens."
    if config.judge:
        reads, writes = (f"{least:,} to {most:,}" for least, most in (JUDGE_INSTRUCTION_TOKENS, JUDGE_REPLY_TOKENS))
        yield f"Bedrock does not report a judge's tokens. Assumed: {reads} of instructions, and {writes} of reply."
    if human := config.human:
        yield f"A human job costs {money(human.usd_per_task, 'USD')} a row for each worker, and can take days."
    if config.settings.sample.allocation == "waves" and config.settings.wants_cheapest and len(config.models) > 1:
        yield "Candidates are tried from the cheapest up, and none that is dearer than the first GO is called."
    gated = any(gated_sources(config, name) for name in config.settings.candidates)
    if gated and config.settings.sample.allocation == "waves" and config.settings.sample.holdout:
        yield (
            "For the regression gate, `run --holdout` first buys the rest of the working sample for each candidate "
            "that passed there. Expected costs leave that out."
        )
    yield "Costs leave out retries and what a cache or `run --if-changed` would save."
