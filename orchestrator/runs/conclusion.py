"""From a run folder to its verdict and reports, offline."""

from dataclasses import replace

from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.decision.findings import Findings
from orchestrator.decision.pilot_outcome import pilot_of
from orchestrator.decision.tries.look_results import results_of
from orchestrator.records.results.pilots import PilotCounts
from orchestrator.report.formats.forms import render
from orchestrator.report.results.result import Result
from orchestrator.report.wording.worded_findings import findings_of
from orchestrator.sources.review_sheets import marks_hash
from orchestrator.workspace.known_looks import unknown_failures
from orchestrator.workspace.reference import as_reference
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace


def conclude(workspace: Workspace, folder: RunFolder) -> Result:
    """Write the look, the reports and last the verdict, whose file marks the run as finished."""
    findings = findings_in(workspace, folder)
    _record_look(workspace, findings)
    write_reports(folder, findings)
    files.save(folder.verdict_path, findings.verdict)
    return Result(folder=folder.path, verdict=findings.verdict, findings=findings)


def conclude_outdated(workspace: Workspace) -> None:
    """Finish what an interrupted change to a review left undone."""
    for folder in workspace.runs():
        if folder.outdated:
            conclude(workspace, folder)


def findings_in(workspace: Workspace | None, folder: RunFolder, *, pilot: PilotCounts | None = None) -> Findings:
    """A run's findings, with the verdict that it stored and, given its workspace, any NO-GO that came later.

    `pilot` stands in for any that the folder has.
    """
    findings = findings_of(folder.load())
    findings = replace(
        findings,
        verdict=replace(findings.verdict, marks=marks_hash(folder.reviews_path)),
        stored=None if folder.outdated else folder.stored_verdict(),
        later_failures=unknown_failures(workspace, folder) if workspace else (),
    )
    counts = pilot or files.load_if_present(folder.pilot_path, PilotCounts)
    return replace(findings, pilot=pilot_of(counts, findings) if counts else None)


def _record_look(workspace: Workspace, findings: Findings) -> None:
    manifest = findings.run.manifest
    results = results_of(manifest, findings.verdict, findings.summaries if manifest.explore else ())
    before = next((look for look in workspace.looks() if look.run == manifest.run), manifest.look())
    if results != before.results:
        workspace.look_folder.save(replace(manifest.look(), results=results, revision=before.revision + 1))


def write_reports(folder: RunFolder, findings: Findings) -> None:
    files.write_whole(folder.scorecard_path, render(findings, "html").encode())
    files.write_whole(folder.path / "decision.md", render(findings, "markdown").encode())


def compared(workspace: Workspace, run: RunFolder, against: RunFolder | None) -> Findings:
    """A run's findings, compared with another run: by default the accepted one, else the one before."""
    other = against or _default_reference(workspace, run)
    # A folder keeps what it has read. This copy is dropped first, so two whole runs are never held at once.
    reference = as_reference(RunFolder(other.path, workspace.fetch_run).load(to_decide=False))
    return findings_of(run.load(), against=reference)


def _default_reference(workspace: Workspace, run: RunFolder) -> RunFolder:
    ours = run.manifest
    accepted = workspace.acceptance(sandbox=ours.sandbox)
    if accepted and accepted.reference != run.id:
        return workspace.run(accepted.reference)
    earlier = [
        r
        for r in workspace.runs()
        if r.finished and r.manifest.order < ours.order and r.manifest.sandbox == ours.sandbox
    ]
    alike = [r for r in earlier if r.manifest.slice == ours.slice] or earlier
    if not alike:
        raise InputError(f"There is no finished run before {run.id} to compare it with.")
    return alike[-1]
