"""What a signer should know: what the signature fixes, how often its rule errs, and what is wrong with it."""

from dataclasses import dataclass
from pathlib import Path

from orchestrator.common.display import displayed
from orchestrator.planning.critique import concerns_of, marking_notes, thin_concerns
from orchestrator.planning.gate_power import VisibleDrops, visible_drops
from orchestrator.planning.power import ErrorRates, error_rates
from orchestrator.planning.wave_simulation import simulation_of
from orchestrator.records.results.plan import Concern
from orchestrator.report.wording.check_wording import criterion_lines
from orchestrator.signing.signed_rows import catalogue_gaps, current_draw
from orchestrator.workspace.workspace import Workspace


@displayed
@dataclass(frozen=True, kw_only=True)
class Briefing:
    """What a signer is told of the criterion and its risks.

    `criterion` has a line for the rule, each check and each condition. `notes` are sentences.
    """

    signature_path: Path
    working_rows: int
    holdout_rows: int
    criterion: tuple[str, ...]
    error_rates: ErrorRates
    visible_drops: tuple[VisibleDrops, ...]
    concerns: tuple[Concern, ...]
    notes: tuple[str, ...]


def briefing_of(workspace: Workspace) -> Briefing:
    config, draw = workspace.config, current_draw(workspace)
    sample = draw.working
    drops = visible_drops(config, sample)
    notes = [*(drop.sentence for drop in drops), *catalogue_gaps(workspace, draw), *marking_notes(config)]
    if any(not look.sandbox for look in workspace.looks()):
        notes.append("Results already exist, so every later report will say that this was signed after them.")
    return Briefing(
        signature_path=workspace.signature_path,
        working_rows=len(sample.rows),
        holdout_rows=len(draw.holdout.rows),
        criterion=tuple(criterion_lines(config.settings)),
        error_rates=error_rates(config, sample),
        visible_drops=drops,
        concerns=(*concerns_of(config, sample, simulation_of(config, sample)), *thin_concerns(config, sample)),
        notes=tuple(notes),
    )
