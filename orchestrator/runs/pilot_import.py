"""A pilot's file, added to the run that led to it."""

from datetime import UTC, datetime
from pathlib import Path

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.config.pilot_designs import pilot_designs
from orchestrator.dataset.pilot_file import read_pilot
from orchestrator.decision.findings import Findings
from orchestrator.records.results.pilots import PilotCounts
from orchestrator.runs.conclusion import findings_in, write_reports
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


def import_pilot(workspace: Workspace, file: TableSettings, run: str | None) -> Findings:
    """It is held to the conditions that were signed for that run, whatever the configuration says today."""
    folder = workspace.run(run) if run else _piloted_run(workspace)
    if folder.manifest.explore:
        raise InputError(f"Run {folder.id} only explored, so it has no signed condition. Sign, and run for a verdict.")
    settings = folder.config().settings
    if not (outcomes := [design.outcome for design in pilot_designs(settings)]):
        raise InputError(
            f"Run {folder.id} was signed with no condition that is a number. Add one to `criterion.conditions`, such "
            "as {outcome: second_trip}. Then `sign` and `run --if-changed`, before anyone sees the pilot's results."
        )
    found = read_pilot(file, outcomes, settings.history)
    counts = PilotCounts(file=Path(file.path).name, at=datetime.now(UTC), outcomes=found)
    findings = findings_in(workspace, folder, pilot=counts)
    files.save(folder.pilot_path, counts)
    write_reports(folder, findings)
    return findings


def _piloted_run(workspace: Workspace) -> RunFolder:
    """The latest with a verdict. A sandbox run never stands in for a real one."""
    decided = [run for run in reversed(workspace.runs()) if run.finished and not run.manifest.explore]
    return min(decided, key=lambda run: run.manifest.sandbox) if decided else workspace.run()
