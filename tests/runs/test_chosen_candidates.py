"""`run --candidate`: only those named are asked, and nothing about finality is gained by it."""

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Fault, Reply
from tests.project import BOTH, CALLS, CHEAPER, WRONG, criterion, history, script

BAR = {"metric": "match", "at_least": 0.6}


@pytest.fixture(autouse=True)
def two_candidates(aws, project):
    aws.script = script()
    project.rows(history(written=28, phone=12))
    sample = {"size": 20, "holdout": 20, "seed": 1, "allocation": "proportional"}
    project.configure(candidates=BOTH, sample=sample, criterion=criterion(BAR, rule="confidence"))


def test_only_the_named_candidate_is_asked_and_spends_a_look_at_the_hold_out(aws, project):
    project.sign()
    ran = project.run("--holdout", "--candidate", "cheaper")

    assert ran.code == 0
    assert list(ran.json["candidates"]) == ["cheaper"]
    assert ran.json["candidates"]["cheaper"]["k"] == 1
    assert len(aws.calls(*CALLS)) == 20
    assert [list(look.variants) for look in Evaluation().workspace().looks()] == [["cheaper"]]
    assert "Left out of this run: larger." in project.cli("report").out


def test_picking_candidates_one_at_a_time_shares_alpha(project):
    project.sign(candidates={**BOTH, "third": {**BOTH["cheaper"], "prompt": {"temperature": 0.5}}})
    runs = {name: project.run("--holdout", "--candidate", name) for name in ("larger", "cheaper", "third")}

    assert [ran.json["candidates"][name]["k"] for name, ran in runs.items()] == [1, 2, 6]


def test_measuring_one_of_a_pair_again_keeps_its_share(project):
    project.sign()
    project.run("--holdout")

    for flags in (["--if-changed"], []):
        assert project.run("--holdout", "--candidate", "larger", *flags).json["candidates"]["larger"]["k"] == 2


def test_it_needs_no_new_signature_where_the_terms_speak_of_every_candidate(project):
    project.write("schema.json", {"type": "object"})
    candidates = {**BOTH, "cheaper": {**BOTH["cheaper"], "prompt": {"answer_schema": "schema.json"}}}
    project.sign(candidates=candidates, sample__allocation="decisive")

    assert project.run("--candidate", "larger").code == 6
    assert project.cli("report").code == 0


def test_an_accepted_candidate_that_is_left_out_lends_no_exit_code(aws, project):
    project.sign(criterion=criterion(BAR, {"metric": "match", "no_regression": "overall"}, rule="confidence"))
    project.run("--candidate", "larger")
    project.run("--holdout", "--candidate", "larger")
    assert project.cli("accept", "latest", "--by", "Service manager").code == 0

    passing = project.run("--candidate", "cheaper")
    assert passing.code == 6
    assert any(check["regression"] for check in passing.json["candidates"]["cheaper"]["checks"])
    aws.script = script(Reply(model=CHEAPER, text=WRONG))
    assert project.run("--candidate", "cheaper").code == 3
    assert project.run().code == 0


def test_a_run_of_another_candidate_does_not_lose_what_was_paid_for(aws, project):
    project.sign(harness__concurrency=1)
    aws.script = script(faults=[Fault(operation="Converse*", after=10, code="ExpiredToken")])
    assert project.run().code == 1
    aws.script, before = script(), len(aws.calls(*CALLS))
    project.run("--candidate", "larger")
    project.run("--candidate", "cheaper")

    assert len(aws.calls(*CALLS)) - before == 30


def test_an_unknown_name_is_refused_and_a_repeated_one_counts_once(project):
    project.sign()

    assert 'Did you mean "larger"?' in project.cli("run", "--candidate", "large").err
    assert list(project.run("--candidate", "larger", "--candidate", "larger").json["candidates"]) == ["larger"]
