"""A month later: new rows, and an accepted run on the old ones."""

import re
import shlex

import pytest

from tests.project import RIGHT, WRONG, criterion, history


def redraw(project, *, wrong):
    """60 rows, all right, are accepted. Then come 90 others, of which those that hold `wrong` are answered wrongly."""
    project.write("app.py", f"def answer(case):\n    return {WRONG!r} if {wrong!r} in case.text else {RIGHT!r}\n")
    project.rows(history(written=40, phone=20))
    gated = criterion({"metric": "match", "at_least": 0.5, "no_regression": "each_category"})
    project.sign(candidates={"app": {"function": "app.py:answer"}}, harness=None, criterion=gated, sample__size=60)
    project.run()
    assert project.cli("accept", "latest", "--by", "Service manager").code == 0
    project.rows(
        [row | {"id": f"new-{row['id']}", "text": f"new {row['text']}"} for row in history(written=60, phone=30)]
    )
    project.configure(sample__size=90)
    project.cli("sample", "--redraw")
    project.sign()
    ran = project.cli("run")
    assert ran.code == 4
    return " ".join(ran.out.split())


def test_with_no_drop_the_run_names_the_command_that_moves_the_gate_and_it_works(project):
    said = redraw(project, wrong="new <phone 0>")
    command = re.search(r"bedrock-eval (accept .*? 'New sample')", said)[1]
    assert project.cli(*shlex.split(command)).code == 0
    assert project.run("--if-changed").json["verdict"] == "GO"


def test_a_drop_is_shown_by_category_with_bounds_and_accepting_is_not_offered(project):
    said = redraw(project, wrong="new <phone 1")
    assert "does worse" in said
    assert "bedrock-eval accept" not in said
    changes = {each["category"]: each for each in project.cli("compare", "--json").json["candidates"][0]["unpaired"]}
    assert changes["phone"]["estimate"] == pytest.approx(-11 / 30)
    assert changes["phone"]["shown"] == "worse"
    assert changes["written"]["lower"] < 0 < changes["written"]["upper"]
    assert changes[None]["estimate"] == pytest.approx(-11 / 90)
    assert re.search(r"phone .*100.* 63.*worse", project.cli("compare").out)
