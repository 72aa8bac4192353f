"""One scheduled execution: `run --if-changed` on what was published, and its outcome for the pipeline to read."""

import os
import shutil
import sys
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, Literal

import msgspec

from orchestrator.aws.connection import Aws
from orchestrator.aws.storage import Storage
from orchestrator.common import files
from orchestrator.common.errors import EvaluationError
from orchestrator.common.text import printable
from orchestrator.records.progress import Progress
from orchestrator.records.verdict import Decision, Verdict
from orchestrator.report.sections.reach import floored_percent
from orchestrator.report.wording.check_wording import check_name
from orchestrator.report.wording.finality_wording import not_final_sentence
from orchestrator.report.wording.model_wording import retirement_line
from orchestrator.runs.steps import run_evaluation
from orchestrator.schedule.blueprint import OUTCOME
from orchestrator.schedule.publication import fetch_attachments, unpack
from orchestrator.schedule.readiness import require_chosen
from orchestrator.state import access
from orchestrator.workspace.run_folder import RunFolder
from orchestrator.workspace.run_options import RunOptions

NOT_FINAL: Final = "GO (not final)"

MESSAGE_BYTES = 3072
"""The most that a fail step's message may hold."""

NAMES_BYTES = 2000
"""Of that, the most for the names of checks."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The pipeline succeeds only where `verdict` is "GO"."""

    verdict: Decision | Literal["GO (not final)"] | None
    run: str
    message: str
    retirement: str | None = None


class _Log(Progress):
    def note(self, message: str) -> None:
        print(printable(message), file=sys.stderr)


def main(published: Path, work: Path, output: Path, failure: Path) -> int:
    """Exits 0 with any verdict, since it is the pipeline's condition that tells them apart."""
    try:
        _execute(published, work, output)
    except EvaluationError as error:
        files.write_whole(failure, _clipped(printable(str(error)), MESSAGE_BYTES).encode())
        return 1
    return 0


def outcome_of(verdict: Verdict) -> Outcome:
    """The checks that kept the deciding candidate from a GO come first, so that a cut falls on the detail."""
    name = _deciding(verdict)
    candidate = verdict.candidates[name]
    word = NOT_FINAL if candidate.not_final else candidate.verdict
    parts = [f"{'SANDBOX ' if verdict.sandbox else ''}{word} in run {verdict.run}."]
    if candidate.not_final:
        parts.append(not_final_sentence(candidate.not_final))
    wanted, lead = ("fail", "Failed") if candidate.verdict == "NO-GO" else ("open", "Not settled")
    if names := list(dict.fromkeys(printable(check_name(c)) for c in candidate.checks if c.outcome == wanted)):
        parts.append(f"{lead} ({len(names)}): {_clipped('; '.join(names), NAMES_BYTES)}.")
    if verdict.coverage is not None:
        parts.append(f"It covers {floored_percent(verdict.coverage)} of the history.")
    parts.append(printable(f"{name}: {candidate.reason}"))
    return Outcome(verdict=word, run=verdict.run, message=_clipped(" ".join(parts), MESSAGE_BYTES))


def last_outcome(storage: Storage) -> Outcome | None:
    """Of the last execution that gave a verdict. A damaged record counts as none, so the next writes it anew."""
    key = _last_key(storage)
    try:
        return msgspec.json.decode(storage.get(key), type=Outcome) if key in storage.keys(key) else None
    except msgspec.DecodeError, UnicodeDecodeError:
        return None


def _execute(published: Path, work: Path, output: Path) -> None:
    workspace = unpack(published, work.absolute())
    aws = Aws(None, workspace.config.aws.region)
    workspace = access.linked(workspace, aws)
    access.refresh(workspace, aws)
    require_chosen(workspace, sandbox=aws.identity.sandbox)
    fetch_attachments(workspace, Storage.of(aws, workspace.config))
    with chdir(work):  # A function finds its `files` by relative paths.
        result = run_evaluation(workspace, aws, RunOptions(if_changed=True), _Log())
    outcome = outcome_of(result.verdict)
    if outcome.verdict not in ("GO", NOT_FINAL, "NO-GO", "INCONCLUSIVE"):
        raise EvaluationError(outcome.message)
    print(outcome.message)
    if target := RunFolder(result.folder).targets().get(name := _deciding(result.verdict)):
        outcome = replace(outcome, retirement=retirement_line(name, target))
    _tell_of_a_change(Storage.of(aws, workspace.config), outcome)
    files.save(output / OUTCOME, outcome)
    for name in ("verdict.json", "decision.md"):
        shutil.copyfile(result.folder / name, output / name)


def _tell_of_a_change(storage: Storage, outcome: Outcome) -> None:
    """A change from what the schedule last found, not from the last run, which may have been someone's trial."""
    last = last_outcome(storage)
    before = f"It was {last.verdict} in run {last.run}." if last else "This is the schedule's first verdict."
    if outcome.retirement and outcome.retirement != (last.retirement if last else None):
        _publish(storage.aws, "model retiring", f"{outcome.retirement} Evaluate a successor in time.")
    if outcome.verdict != (last.verdict if last else "GO"):
        _publish(storage.aws, str(outcome.verdict), f"{outcome.message}\n\n{before}")
    # Only now, so that a notice which could not be sent is sent by the next execution.
    storage.put(_last_key(storage), files.as_json(outcome))


def _publish(aws: Aws, news: str, message: str) -> None:
    if topic := os.environ.get("BEDROCK_EVAL_TOPIC"):
        subject = f"{os.environ['BEDROCK_EVAL_PIPELINE']}: {news}"
        aws.sns(topic.split(":")[3]).publish(TopicArn=topic, Subject=subject, Message=message)


def _deciding(verdict: Verdict) -> str:
    return verdict.accepted or next(iter(verdict.candidates))


def _last_key(storage: Storage) -> str:
    return f"{storage.prefix}schedule/last-outcome.json"


def _clipped(text: str, size: int) -> str:
    content = text.encode()
    return text if len(content) <= size else f"{content[: size - 3].decode(errors='ignore')}..."


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
