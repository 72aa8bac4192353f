"""The list of labels that version 0.1.0's `init` made from every row may not decide a hold-out."""

import json

import pytest

from tests.project import history, script

OWN = [f"PART-{n:03}" for n in range(20)]
PATH = "datasets/labels.jsonl"
LISTING = "{% for entry in catalogue %}{{ entry.label }} {% endfor %}{{ text }}"


def signed(project, truths, listed, path=PATH):
    project.rows([row | {"truth": truth} for row, truth in zip(history(all=len(truths)), truths, strict=True)])
    (project.root / "datasets").mkdir()
    project.write(path, "".join(json.dumps({"label": label}) + "\n" for label in sorted(listed)))
    project.write("user.j2", LISTING)
    project.sign(sample={"size": 8, "holdout": 8}, prompt__catalogue=path)


def stopped(project):
    outcome = project.run("--holdout")
    return outcome.code == 2 and "`sample.label_list: 300`" in " ".join(outcome.err.split())


def test_it_stops_a_hold_out_run_until_the_upgrade_step_is_taken(project, aws):
    aws.script = script()
    signed(project, OWN, OWN)
    assert project.run().code == 3
    assert stopped(project)

    project.write("user.j2", "{% for label in labels %}{{ label }} {% endfor %}{{ text }}")
    project.configure(prompt__catalogue=None, sample__label_list=300)
    assert project.cli("sample", "--redraw").code == 0
    project.sign()
    assert project.run("--holdout").code == 3


def test_it_is_known_when_the_history_has_grown_or_gone(project, aws):
    signed(project, OWN, OWN)
    with (project.root / "history.csv").open("a") as file:
        file.write("new,a later case,all,PART-999\n")
    assert stopped(project)
    (project.root / "history.csv").unlink()
    assert stopped(project)


def test_it_is_known_when_it_was_cut_to_the_commonest(project, aws):
    labels = [f"PART-{n:03}" for n in range(301)]
    signed(project, labels[:300] * 3 + labels[300:], labels[:300])
    assert stopped(project)


@pytest.mark.parametrize(
    ("truths", "listed", "path"),
    [(OWN, [*OWN, "NEVER-USED"], PATH), (OWN, OWN, "datasets/parts.jsonl"), (OWN[:2] * 20, OWN[:2], PATH)],
    ids=["has an unused label", "is another file", "owes nothing to the hold-out"],
)
def test_any_other_catalogue_is_used(project, aws, truths, listed, path):
    aws.script = script()
    signed(project, truths, listed, path)
    assert project.run("--holdout").code == 3
