"""Which rows a run uses: the signed ones, until they are drawn again on purpose."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.display import displayed
from orchestrator.common.errors import InputError
from orchestrator.common.text import slug
from orchestrator.common.version import FORMAT
from orchestrator.dataset.prompts.attached_files import files_folder, require_unchanged
from orchestrator.dataset.prompts.ceilings import excerpt_notes
from orchestrator.dataset.prompts.earlier_turns import require_innocent_turns
from orchestrator.dataset.prompts.pasted_rows import require_none_pasted
from orchestrator.dataset.prompts.prompt_writer import PromptWriter
from orchestrator.dataset.prompts.rendering import catalogue_gap, prompt_parts, require_no_leak, with_examples
from orchestrator.dataset.prompts.telling_context import require_innocent_context
from orchestrator.dataset.sampling.draw import draw_sample, drawing_terms, recipe
from orchestrator.dataset.sampling.ledger_marks import for_a_new_draw
from orchestrator.planning.adequacy import Thin, thin_categories
from orchestrator.planning.history_warnings import history_warnings
from orchestrator.records.rows import Draw, Prompt, Sample, Slice
from orchestrator.signing.shown_rows import record_shown
from orchestrator.stats.series import LOW
from orchestrator.workspace.signed_terms import bound_context, changes, rows_terms, sample_hash, settings_terms
from orchestrator.workspace.workspace import Workspace
lazy from orchestrator.dataset.history.history_change import HistoryChange, history_change
lazy from orchestrator.dataset.prompts.job_datasets import bare_prompt, dataset_parts
lazy from orchestrator.dataset.prompts.leaked_labels import require_no_held_out_labels
lazy from orchestrator.dataset.sampling.late_context import with_context
lazy from orchestrator.dataset.sampling.pooling import with_pool
lazy from orchestrator.planning.allocation import Rates
lazy from orchestrator.signing.other_ledgers import other_ledgers, require_unseen_holdout

REDRAW = "`bedrock-eval sample --redraw` draws again; then sign again."


@displayed
@dataclass(frozen=True, kw_only=True)
class Sampled:
    """What `sample` drew or found. It shows how many rows the hold-out has, and none of them.

    Signed rows come with the counts of their day, and `change` says how the history differs now.
    """

    working: Sample
    holdout_rows: dict[str, int]
    signed: bool
    thin: tuple[Thin, ...]
    gaps: tuple[str, ...]
    warnings: tuple[str, ...]
    change: HistoryChange | None
    datasets: tuple[Path, ...]

    def summary(self) -> dict[str, object]:
        """What `sample --json` prints: counts and hashes, and no row."""
        working = self.working
        categories = {
            category: {
                "share": float(share),
                "rows": len(working.by_category[category]),
                "holdout_rows": self.holdout_rows[category],
            }
            for category, share in working.shares.items()
        }
        return {
            "hash": sample_hash(working),
            "signed": self.signed,
            "census": working.census,
            "categories": categories,
            "thin": self.thin,
            "gaps": self.gaps,
            "change": self.change,
        }


def take_sample(workspace: Workspace, *, redraw: bool = False) -> Sampled:
    """Draw, unless the rows are signed, and write the working sample's datasets with today's prompts."""
    stored = workspace.draw()
    keep = not redraw and (is_signed(workspace, stored) if stored else workspace.signature() is not None)
    draw = current_draw(workspace) if keep else _for_prompts(workspace, _new_draw(workspace))
    prompts = all_prompts(workspace, draw, "working")
    record_shown(workspace, draw, draw.working.rows)
    folder = workspace.sample_folder / "datasets"
    shutil.rmtree(folder, ignore_errors=True)
    paths = []
    for candidate in workspace.config.model_candidates:
        for number, part in enumerate(dataset_parts(draw.working, prompts[candidate.name], candidate.answer), start=1):
            paths.append(folder / f"{slug(candidate.name)}-{number}.jsonl")
            files.write_whole(paths[-1], part.jsonl)
    return Sampled(
        working=draw.working,
        holdout_rows={category: len(rows) for category, rows in draw.holdout.by_category.items()},
        signed=is_signed(workspace, draw),
        thin=tuple(thin_categories(workspace.config, draw.working)),
        gaps=catalogue_gaps(workspace, draw),
        warnings=tuple(history_warnings(workspace.config.settings.history, draw.working)),
        change=history_change(workspace.config, workspace.root, draw) if keep else None,
        datasets=tuple(paths),
    )


def current_draw(workspace: Workspace) -> Draw:
    """The stored draw if it is signed or still fits the settings; otherwise a new one."""
    return _for_prompts(workspace, _current_rows(workspace))


def _for_prompts(workspace: Workspace, draw: Draw) -> Draw:
    """With the context and the pool that today's prompts need. Each is read from the history once, and kept."""
    config, root, signature, whole = workspace.config, workspace.root, workspace.signature(), draw
    had = bound_context(signature) if draw.context is None else draw.context
    if had != config.settings.history.context:
        whole = with_context(config, root, draw, had) if is_signed(workspace, draw) else _new_draw(workspace)
    if whole.pool is None and any(candidate.prompt.retrieves for candidate in config.candidates):
        whole = with_pool(config, root, whole, workspace.ledger(), list(other_ledgers(workspace).values()))
    if whole is not draw:
        workspace.save_draw(whole, workspace.ledger())
    return whole


def _current_rows(workspace: Workspace) -> Draw:
    config, signature, stored = workspace.config, workspace.signature(), workspace.draw()
    if stored and stored.recipe == recipe(config) and (stored.format == FORMAT or is_signed(workspace, stored)):
        return stored
    if signature is None or (stored and not is_signed(workspace, stored)):
        return _new_draw(workspace)
    changed = changes(signature.terms, settings_terms(config))
    if drawing := [line for key, line in changed.items() if key.startswith(tuple(drawing_terms(config)))]:
        lines = "".join(f"\n  {line}" for line in drawing)
        raise InputError(f"The sample is signed, but its settings have changed:{lines}\nUndo that, or {REDRAW}")
    return stored or _recovered_draw(workspace)


def is_signed(workspace: Workspace, draw: Draw) -> bool:
    signature = workspace.signature()
    return signature is not None and signature.terms["rows"] == rows_terms(draw)


def all_prompts(workspace: Workspace, draw: Draw, side: Slice) -> dict[str, tuple[Prompt, ...]]:
    """By candidate. Candidates with the same templates share one rendering. Any leak is refused."""
    drawn = (*draw.working.rows, *draw.holdout.rows)
    require_innocent_context(workspace.config, drawn)
    require_innocent_turns(workspace.config, drawn)
    require_unchanged(files_folder(workspace.config, workspace.root), draw.sample(side).rows)
    if side == "holdout":
        require_unseen_holdout(workspace, draw)
        require_no_held_out_labels(workspace.config, workspace.root, draw)
    rendered: dict[object, tuple[Prompt, ...]] = {}
    prompts, context, sample = {}, workspace.config.settings.history.context, draw.sample(side)
    for candidate in workspace.config.model_candidates:
        beside = (str(candidate.tool), candidate.turns, candidate.attached)
        key = (candidate.system, candidate.user, candidate.prompt.catalogue, candidate.prompt.examples, beside)
        if key not in rendered:
            require_no_leak(candidate, workspace.root, drawn)
            parts = prompt_parts(candidate, workspace.root, context, sample.labels, draw.pool)
            rendered[key] = tuple(map(PromptWriter(parts).prompt, sample.rows))
            require_none_pasted(candidate.name, rendered[key], drawn, parts.examples_for)
        prompts[candidate.name] = rendered[key]
    bare = tuple(map(bare_prompt, sample.rows)) if len(prompts) < len(workspace.config.candidates) else ()
    for candidate in workspace.config.candidates:
        if candidate.name not in prompts:
            prompts[candidate.name] = with_examples(candidate, workspace.root, sample.rows, bare, draw.pool)
    return prompts


def catalogue_gaps(workspace: Workspace, draw: Draw) -> tuple[str, ...]:
    """A warning for each catalogue that lacks true labels of the working sample, and how good each excerpt is."""
    if workspace.config.settings.history.free_text:
        return ()
    users = {candidate.catalogue: candidate for candidate in workspace.config.candidates if candidate.catalogue}
    gaps = filter(None, (catalogue_gap(user, workspace.root, draw.working.rows) for user in users.values()))
    return (*gaps, *excerpt_notes(workspace.config, workspace.root, draw.working, draw.pool))


def _new_draw(workspace: Workspace) -> Draw:
    others, rates = list(other_ledgers(workspace).values()), pilot_rates(workspace)
    draw, ledger = draw_sample(
        workspace.config, workspace.root, for_a_new_draw(workspace.ledger()), others=others, rates=rates
    )
    workspace.save_draw(draw, ledger)
    return draw


def _recovered_draw(workspace: Workspace) -> Draw:
    """A fresh clone has the signature and not the rows. The same history, read as it was then, gives them again."""
    signature, rates = workspace.signature(), pilot_rates(workspace)
    at = signature.at if signature else None
    refusal = InputError(
        f"The signed rows are not in {workspace.sample_folder}, and the history no longer gives them. "
        f"Copy that folder from where it was signed, or {REDRAW}"
    )
    for as_format_1 in (False, True):
        try:
            draw, ledger = draw_sample(
                workspace.config, workspace.root, workspace.ledger(), rates=rates, at=at, as_format_1=as_format_1
            )
        except InputError as error:
            refusal = error
            continue
        if is_signed(workspace, draw):
            workspace.save_draw(draw, ledger)
            return draw
    raise refusal


def pilot_rates(workspace: Workspace) -> Rates | None:
    """Each checked score by category, for the pilot run's recommended candidate or else its best on `match`."""
    config = workspace.config
    if not (config.settings.sample.pilot and config.settings.criterion):
        return None
    folder = workspace.run(config.settings.sample.pilot)
    pilot, verdict = folder.load(), folder.verdict()
    if not pilot.evaluated:
        raise InputError(f"{config.document.point_at('sample', 'pilot')} names a run that evaluated no candidate.")
    best = max(pilot.evaluated, key=lambda name: pilot.series(name, pilot.config.leading_metric).mean(LOW))
    name = (verdict and verdict.recommended) or best
    measured = [check.metric for check in config.settings.criterion.checks if pilot.find(name, check.metric)]
    rates = {}
    for metric in measured:
        series = pilot.series(name, metric)
        rates[metric] = {c: float(series.only(c).mean(LOW)) for c, rows in series.scored.items() if rows}
    return rates
