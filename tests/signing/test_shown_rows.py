"""A case that a prompt has shown as an example is never held out afterwards."""

import json
import random
import re
import shutil

import pytest

from orchestrator.api import Evaluation
from orchestrator.records.rows import Ledger
from orchestrator.state.merging import merged_ledgers
from tests.project import CALLS, script
from tests.signing.test_examples import SHOWING, WORDS


@pytest.fixture(autouse=True)
def with_examples(project, aws):
    chance = random.Random(0)
    texts = list(dict.fromkeys(" ".join(chance.sample(WORDS, 6)) for _ in range(300)))
    project.rows(
        [{"id": n, "text": text, "category": "all", "truth": f"T{n}", "site": n // 2} for n, text in enumerate(texts)]
    )
    project.write("user.j2", SHOWING)
    project.configure(prompt__examples={"nearest": 3}, sample={"size": 20, "holdout": 20, "seed": 1})
    aws.script = script()


def shown_in(text):
    return set(re.findall(r"=> T(\d+)", text))


def sent(aws):
    return shown_in(json.dumps([call.params for call in aws.requests if call.operation in CALLS]))


def held_out():
    return {row.id for row in Evaluation().workspace(priced=False).draw().holdout.rows}


def redrawn(project, **blocks):
    project.configure(**{"sample": {"size": 20, "holdout": 60, "seed": 2}, **blocks})
    drawn = project.cli("sample", "--redraw")
    assert drawn.code == 0, drawn.err
    return held_out()


@pytest.mark.parametrize("command", [("run",), ("run", "--holdout"), ("try", "--rows", 20)])
def test_a_redraw_holds_out_none_that_a_model_was_sent(project, aws, command):
    project.sign()
    project.cli(*command)

    assert len(sent(aws)) > 30
    assert sent(aws).isdisjoint(redrawn(project, prompt__examples={"nearest": 1}))


def test_nor_any_that_sample_wrote_out_nor_their_groups(project):
    project.configure(history__columns__group="site")
    project.cli("sample")
    shown = shown_in(next(project.root.glob("samples/*/datasets/*.jsonl")).read_text())

    assert {int(n) // 2 for n in shown}.isdisjoint(int(n) // 2 for n in redrawn(project))


def test_nor_does_another_evaluation_in_the_folder(project, aws):
    project.sign()
    project.run()

    assert sent(aws).isdisjoint(redrawn(project, name="copy"))


def test_a_hold_out_that_another_evaluation_has_since_shown_is_refused(project):
    project.sign(prompt__examples={"nearest": 1})
    project.sign(name="copy", sample={"size": 20, "holdout": 60, "seed": 2})
    project.configure(name="trial", sample={"size": 20, "holdout": 20, "seed": 1}, prompt__examples={"nearest": 5})
    project.run()
    project.configure(name="copy", sample={"size": 20, "holdout": 60, "seed": 2})

    assert "no fair test" in " ".join(project.run("--holdout").err.split())
    project.cli("sample", "--redraw")
    project.sign()
    assert project.run("--holdout").code == 3


def test_a_hold_out_that_only_shown_cases_could_fill_is_refused(project):
    project.configure(prompt__examples={"nearest": 20})
    project.cli("sample")
    project.configure(sample__holdout=150)

    assert "shown as an example" in " ".join(project.cli("sample").err.split())


@pytest.mark.parametrize("group", [None, "site"])
def test_a_fresh_clone_still_finds_the_signed_rows(project, group):
    project.sign(history__columns__group=group, sample={"size": 60, "holdout": 60, "seed": 1})
    project.run()
    signed = held_out()
    shutil.rmtree(project.root / "samples")

    assert project.cli("sample").code == 0
    assert held_out() == signed


def test_two_copies_of_the_ledger_lose_none():
    merged = merged_ledgers(Ledger(shown=("b",), shown_since=("c",)), Ledger(shown=("a",), shown_since=("b", "d")))

    assert merged == Ledger(shown=("a", "b"), shown_since=("c", "d"))
