"""What to do after a verdict, and the command that does it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.common.text import counted
from orchestrator.decision.findings import Findings
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.verdict import CandidateVerdict


@dataclass(frozen=True)
class NextStep:
    """What the reader should do next. `command` has what follows `bedrock-eval`."""

    text: str
    command: tuple[str, ...]


def command_line(arguments: Sequence[str]) -> str:
    return shlex.join(("bedrock-eval", *arguments))


def next_step(findings: Findings) -> NextStep:
    step = _step(findings)
    if findings.verdict.sandbox and step.command[0] == "run":
        return replace(step, command=(*step.command, "--sandbox"))
    return step


def _step(findings: Findings) -> NextStep:
    verdict = findings.verdict
    result = verdict.candidates[findings.ranking[0]]
    if result.verdict == "NOT-EVALUATED" or verdict.exit_code == 1:
        return NextStep("Mend what kept a candidate from running, and run again.", ("run", "--if-changed"))
    if verdict.verdict is None:
        return NextStep("For a verdict, agree on the bar, and run again.", ("sign", "--by", "NAME"))
    if verdict.verdict == "NO-GO":
        return NextStep("See what went wrong, then try another prompt or model.", ("mistakes", verdict.run))
    if verdict.verdict == "INCONCLUSIVE":
        return _to_move_gate(findings) or _to_settle(result, verdict.run)
    if result.not_final:
        return _to_make_final(findings, result)
    criterion = findings.run.config.settings.criterion
    pilot = " Conditions were also agreed for the next stage." if criterion and criterion.conditions else ""
    if verdict.accepted:
        return NextStep(f"Keep it, and test it again from time to time.{pilot}", ("run", "--if-changed"))
    return NextStep(f"Whoever decides can now accept it for use.{pilot}", ("accept", verdict.run, "--by", "NAME"))


def _to_make_final(findings: Findings, result: CandidateVerdict) -> NextStep:
    if result.not_final in ("holdout_not_passed", "changed_since_accepted"):
        cases = counted(findings.run.manifest.holdout_rows, "held-back case")
        chosen = ("--candidate", findings.ranking[0]) if len(findings.verdict.candidates) > 1 else ()
        return NextStep(f"Run the last test, on up to {cases}.", ("run", "--holdout", *chosen))
    if result.not_final == "gate_not_passed":
        return NextStep("Compare it with the accepted run, on the working sample.", ("run", "--if-changed"))
    if result.not_final == "regressed":
        return NextStep("Mend the drop from the accepted run, and test it on the working sample again.", ("run",))
    if result.not_final == "too_few_marks":
        return NextStep("Improve it, or raise `review_rows` and agree on the bar again.", ("sign", "--by", "NAME"))
    if result.not_final == "could_be_luck":
        return NextStep("Improve it clearly, or plan a test on more cases.", ("plan",))
    return NextStep("Have people mark some of the answers.", ("review", "export", findings.verdict.run))


def _to_move_gate(findings: Findings) -> NextStep | None:
    """After a redraw, no number of rows settles a regression check: someone must accept a run on the new ones."""
    verdict, comparison = findings.verdict, findings.comparison
    name = verdict.accepted or findings.ranking[0]
    unsettled = [check for check in verdict.candidates[name].checks if check.outcome != "pass"]
    if not comparison or comparison.paired or not unsettled or not all(check.regression for check in unsettled):
        return None
    changes = [each for change in comparison.candidates if change.candidate == name for each in change.unpaired]
    why = "Only the regression checks are undecided, since they need the accepted run's rows."
    if not changes or any(change.shown == "worse" for change in changes):
        found = f"{name} does worse than it did on those" if changes else "The two runs' scores cannot be compared"
        return NextStep(f"{why} {found}, so compare them before you accept this run.", ("compare", verdict.run))
    return NextStep(
        f"{why} `compare` shows no clear drop, but can miss a small one. If its bounds will do, accept this run as "
        "the new reference; `run --if-changed` then decides from the same answers.",
        ("accept", verdict.run, "--candidate", name, "--by", "NAME", "--reason", "New sample"),
    )


def _to_settle(result: CandidateVerdict, run: str) -> NextStep:
    unsettled = [check for check in result.checks if check.outcome == "open"]
    if result.stop and result.stop.reason == "unfinished":
        return NextStep("Finish the test.", ("run", "--if-changed"))
    if unsettled and all(metric_named(check.metric).reviewed for check in unsettled):
        return NextStep("Have people mark the answers.", ("review", "export", run))
    if any(check.unscored or (check.note and check.rows) for check in unsettled):
        return NextStep("See what left it undecided, mend that, and run again.", ("report", run))
    return NextStep("Improve the prompt or the model, or plan a test on more cases.", ("plan",))
