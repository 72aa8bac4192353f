"""`export`: one candidate of a finished run, as a folder that production can import."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from orchestrator.aws.bedrock.converse import fixed_arguments
from orchestrator.common import files
from orchestrator.common.errors import InputError, suggestion
from orchestrator.config.candidate import Candidate
from orchestrator.dataset.prompts.prompt_writer import PromptParts
from orchestrator.dataset.prompts.rendering import prompt_parts
from orchestrator.decision.deciding import decide
from orchestrator.export.handover import Export, QuotaNeed, readme
from orchestrator.export.production import ExportedRequest
from orchestrator.export.shipped_code import requirements, shipped_modules
from orchestrator.records.looks import Look
from orchestrator.records.pool import Pool
from orchestrator.records.readings import Quota
from orchestrator.records.verdict import Verdict
from orchestrator.scoring.replies import known_labels
from orchestrator.scoring.scored_run import Run
from orchestrator.signing.acceptance import lack_of_final_go
from orchestrator.signing.variants import variant_of
from orchestrator.workspace.known_looks import unknown_failures
from orchestrator.workspace.outputs import ignore_in_git, require_safe_output
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.workspace import Workspace

RECORD, PACKAGE, PAST_CASES = "export.json", "evaluated", "past_cases.json"


def export_candidate(workspace: Workspace, folder: RunFolder, into: Path, *, name: str | None, config: Path) -> Export:
    """From the run's own frozen settings, whatever has been edited since. `config` is the evaluation's file."""
    run = folder.load()
    verdict = decide(run)
    candidate = run.config.candidate(_chosen(run, verdict, unknown_failures(workspace, folder), name))
    parts = _measured_parts(workspace, run, candidate)
    contents = _contents(run, candidate, parts)
    lack = lack_of_final_go(workspace, folder, candidate.name, verdict.candidates[candidate.name])
    export = _described(run, verdict, candidate, parts, lack)
    contents["README.md"] = readme(export).encode()
    export = replace(export, files={path: hashlib.sha256(content).hexdigest() for path, content in contents.items()})
    contents = {RECORD: files.as_json(export), **contents}
    for path in contents:
        require_safe_output(into / path, config)
    _clear(into)
    if parts.pool.cases:
        (into / PACKAGE).mkdir(parents=True, exist_ok=True)
        ignore_in_git(into / PACKAGE / PAST_CASES, workspace.root)
    for path, content in contents.items():
        files.write_whole(into / path, content)
    return export


def _chosen(run: Run, verdict: Verdict, later_failures: Iterable[Look], name: str | None) -> str:
    if name is None:
        name = verdict.accepted or verdict.recommended
        if name is None or verdict.candidates[name].verdict != "GO":
            found = f"is {verdict.verdict}" if verdict.verdict else "has no verdict"
            raise InputError(f"Run {verdict.run} {found}. To export a candidate anyway, name it with --candidate.")
        if failed := [look for look in later_failures if look.failed(run.manifest.variants[name])]:
            raise InputError(
                f"{name} has since been NO-GO, in run {failed[-1].run}. To export it anyway, name it with --candidate."
            )
    if name not in run.evaluated:
        raise InputError(f'Run {verdict.run} did not evaluate "{name}". {suggestion(name, run.evaluated)}')
    if not run.config.candidate(name).model or not run.config.metered_source(name):
        raise InputError(
            f"Run {verdict.run} made no Converse call for {name}, so it vouches for none. "
            "Export a candidate that has a `model`, from a run with the `harness`."
        )
    return name


def _measured_parts(workspace: Workspace, run: Run, candidate: Candidate) -> PromptParts:
    """The catalogue and the pool are not in a run's folder, so today's must be those that it used."""
    draw = workspace.draw()
    pool = draw.pool if draw else None
    if variant_of(replace(workspace, config=run.config), candidate, pool) != run.manifest.variants[candidate.name]:
        raise InputError(
            f"The catalogue or the past cases of {candidate.name} have changed since run {run.manifest.run}, so it "
            f"does not vouch for them. Restore the catalogue and {workspace.sample_folder}, or run again."
        )
    return prompt_parts(candidate, workspace.root, run.config.settings.history.context, run.sample.labels, pool)


def _contents(run: Run, candidate: Candidate, parts: PromptParts) -> dict[str, bytes]:
    """Whatever users wrote goes into data files. No code is generated."""
    modules = shipped_modules(retrieves=candidate.prompt.retrieves)
    call = ExportedRequest(
        model=candidate.model,
        fixed=fixed_arguments(candidate),
        answer=candidate.answer,
        labels=tuple(sorted(known_labels(run.sample, candidate.answer))),
        prompt=replace(parts, system_name="system.j2", system="", user_name="user.j2", user="", pool=Pool()),
    )
    package = {
        name: text.encode() for name, text in (modules | {"system.j2": parts.system, "user.j2": parts.user}).items()
    }
    package["request.json"] = files.as_json(call)
    if candidate.prompt.retrieves:
        package[PAST_CASES] = files.as_json(parts.pool)
    beside = {"requirements.txt": requirements(modules.values()).encode()}
    return beside | {f"{PACKAGE}/{name}": content for name, content in package.items()}


def _described(run: Run, verdict: Verdict, candidate: Candidate, parts: PromptParts, lack: str | None) -> Export:
    manifest, found = run.manifest, verdict.candidates[candidate.name]
    quota = found.operations.quota if found.operations else None
    return Export(
        evaluation=manifest.name,
        candidate=candidate.name,
        run=manifest.run,
        at=manifest.at,
        slice=manifest.slice,
        sandbox=manifest.sandbox,
        verdict=found.verdict,
        final=lack is None,
        not_final=lack,
        signed_by=manifest.signatures[-1].by if manifest.signatures else None,
        variant=manifest.variants[candidate.name],
        model=candidate.model,
        region=manifest.region,
        target=run.targets[candidate.name],
        max_tokens=candidate.max_tokens,
        advised_max_tokens=quota.advised.max_tokens if quota else None,
        quota=_need(quota) if quota else None,
        context=parts.context,
        past_cases=len(parts.pool.cases),
        files={},
    )


def _need(quota: Quota) -> QuotaNeed:
    """A call first reserves its input and `max_tokens`, and is then charged what it used. Either can throttle."""
    per_call = max(quota.configured.reserved_per_call, quota.configured.settled_per_call or 0)
    peak = quota.inputs.peak_calls_per_minute if quota.inputs else None
    return QuotaNeed(
        tokens_per_call=math.ceil(per_call),
        tokens_per_minute=math.ceil(peak * per_call) if peak else None,
        requests_per_minute=math.ceil(peak) if peak else None,
    )


def _clear(into: Path) -> None:
    """Only an earlier export is replaced, and only its own files."""
    if (into / RECORD).is_file():
        earlier = files.load(into / RECORD, Export, mend="Name another folder.").files
        for path in (into / PACKAGE).glob("*"):
            if f"{PACKAGE}/{path.name}" in earlier:
                path.unlink()
    elif into.exists() and (not into.is_dir() or any(into.iterdir())):
        raise InputError(f"{into} is neither an empty folder nor an earlier export, so nothing was written.")
