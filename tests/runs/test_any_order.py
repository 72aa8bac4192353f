"""Commands, edits and faults in a seeded random order. What exit code 0 promises must hold after each."""

import json
import random
from dataclasses import dataclass, field
from itertools import product

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Fault, Reply
from tests.project import CHEAPER, WRONG, criterion, history, script
from tests.runs.test_waves import MATCH, PRICED

RUNS = ["", "", "--holdout", "--holdout", "--if-changed", "--holdout --if-changed", "--all-rows", "--candidate larger"]
STEPS = [*(f"run {flags}" for flags in RUNS), *["accept"] * 3, "overrule", "edit", "drift", "deny", "cap"]
USUAL_START = ["run", "run --holdout", "accept"]
LENGTH = 12


@dataclass
class Story:
    """What a bystander would know. A variant is a candidate's name and the number of its prompt.

    `left_undone` has each candidate and slice whose earlier answers the next run may carry on with.
    """

    prompt: int = 0
    gone_wrong: bool = False
    denied: bool = False
    capped: bool = False
    left_undone: set = field(default_factory=set)
    passed_holdout: set = field(default_factory=set)
    failed_holdout: set = field(default_factory=set)
    overruled: set = field(default_factory=set)
    told: list = field(default_factory=list)


def run(project, story, flags):
    outcome, held_out = project.run(*flags), "--holdout" in flags
    assert "Traceback" not in outcome.err
    if not outcome.out:
        assert outcome.code in (1, 2), story.told
        if outcome.code == 1:
            story.left_undone |= set(product(PRICED, {held_out, False}))
        return
    found = outcome.json
    rebuilt = Evaluation().findings(found["run"]).verdict
    assert rebuilt.exit_code == outcome.code, story.told
    if held_out:
        for name, own in found["candidates"].items():
            ended = {"GO": story.passed_holdout, "NO-GO": story.failed_holdout}
            ended.get(own["verdict"], set()).add((name, story.prompt))
    if outcome.code == 0:
        variant = (found["recommended"], story.prompt)
        assert variant in story.overruled | (story.passed_holdout - story.failed_holdout), story.told
        reused = "--if-changed" in flags or (found["recommended"], held_out) in story.left_undone
        assert reused or not story.gone_wrong, story.told
    if story.denied:
        story.left_undone |= set(product(found["candidates"], {held_out, False}))
    else:
        story.left_undone -= set(product(found["candidates"], [held_out]))


def accept(project, story, *flags):
    accepted = project.cli("accept", "latest", "--by", "Service manager", *flags)
    if accepted.code == 0:
        acceptance = Evaluation().workspace().acceptance(sandbox=True)
        config = json.loads((project.root / "runs" / acceptance.run / "config.json").read_bytes())
        variant = (acceptance.candidate, int(config["files"]["user.j2"].split()[0]))
        if flags:
            story.overruled.add(variant)
        assert variant in story.overruled | (story.passed_holdout - story.failed_holdout), story.told


@pytest.mark.parametrize("seed", range(6))
def test_exit_code_0_needs_a_passed_hold_out_and_answers_that_are_still_right(project, aws, seed):
    chance, story = random.Random(seed), Story()
    project.rows(history(written=80, phone=80))
    project.write("user.j2", "0 {{ text }}")
    project.sign(
        sample={"size": 64, "holdout": 64, "seed": 1, "allocation": "waves"},
        criterion=criterion(MATCH | {"no_regression": "overall"}, rule="confidence"),
        candidates=PRICED,
    )
    for step in [*USUAL_START[: 1 + seed % 3], *chance.choices(STEPS, k=LENGTH), "run"]:
        story.told.append(step)
        replies = [Reply(text=WRONG)] if story.gone_wrong else []
        refusal = Fault(operation="Converse*", model=CHEAPER, code="AccessDeniedException", status=403)
        aws.script = script(*replies, faults=[refusal] if story.denied else [])
        match step.split():
            case ["run", *flags]:
                run(project, story, flags)
            case ["accept"]:
                accept(project, story)
            case ["overrule"]:
                accept(project, story, "--candidate", "larger", "--reason", "Agreed with the customer")
            case ["edit"]:
                story.prompt = 1 - story.prompt
                project.write("user.j2", f"{story.prompt} {{{{ text }}}}")
            case ["drift"]:
                story.gone_wrong = not story.gone_wrong
            case ["deny"]:
                story.denied = not story.denied
            case ["cap"]:
                story.capped = not story.capped
                project.configure(max_spend_usd=0.002 if story.capped else None)
