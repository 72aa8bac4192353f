"""`run --candidate`: only those named are asked, and nothing about finality is gained by it."""

import pytest

from orchestrator import Evaluation
from tests.project import BOTH, CALLS, criterion, history, script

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


def test_an_unknown_name_is_refused_and_a_repeated_one_counts_once(project):
    project.sign()

    assert 'Did you mean "larger"?' in project.cli("run", "--candidate", "large").err
    assert list(project.run("--candidate", "larger", "--candidate", "larger").json["candidates"]) == ["larger"]
