"""What a verdict says of its own reach: the share of the history that it covers, and the labels that were listed."""

import csv
import io
import json
import re
import shutil

import pytest

from orchestrator.api import Evaluation
from orchestrator.schedule.step import outcome_of
from tests.project import history, script

LISTING = "{% for label in labels %}- {{ label }}\n{% endfor %}Callout: {{ text }}"


def long_tail():
    """Every fourth row has a part that no other row has."""
    rows = history(written=80)
    return [row | {"truth": f"RARE-{n}"} if n % 4 == 0 else row for n, row in enumerate(rows)]


def listed(project):
    (dataset,) = project.root.glob("samples/*/datasets/*.jsonl")
    return set(re.findall(r"^- (.+)$", json.loads(dataset.read_text().splitlines()[0])["prompt"], re.MULTILINE))


def drawn(project, side):
    (path,) = project.root.glob("samples/*/sample.json")
    return json.loads(path.read_text())[side]["rows"]


def rare(rows):
    return {row["truth"][0] for row in rows} - {"SEAL-1"}


@pytest.fixture
def listing(project):
    project.rows(long_tail())
    project.write("user.j2", LISTING)
    project.configure(sample={"size": 20, "holdout": 20, "label_list": 300})
    return project


def test_no_draw_lists_a_label_that_only_held_out_rows_have(listing):
    held_out = set()
    for change in ({}, {"sample__seed": 5}, {"sample__holdout": 30}):
        listing.configure(**change)
        assert listing.cli("sample", "--redraw").code == 0
        assert rare(drawn(listing, "holdout"))
        held_out |= rare(drawn(listing, "holdout"))
        assert listed(listing).isdisjoint(held_out)
        assert listed(listing) > {"SEAL-1", *rare(drawn(listing, "working"))}


def test_an_undrawn_copy_of_a_held_out_text_lends_no_label(listing):
    listing.rows([row | {"id": f"{row['id']}{copy}"} for row in long_tail() for copy in "abc"])
    assert listing.cli("sample").code == 0
    assert rare(drawn(listing, "holdout"))
    assert listed(listing).isdisjoint(rare(drawn(listing, "holdout")))


def test_without_a_holdout_no_sampled_row_vouches_for_its_own_label(listing):
    listing.configure(sample__holdout=0)
    assert listing.cli("sample").code == 0
    assert rare(drawn(listing, "working"))
    assert listed(listing) == {row["truth"] for row in long_tail()} - rare(drawn(listing, "working"))


def test_a_short_list_has_the_commonest_and_a_fresh_clone_gets_the_same(listing):
    listing.sign(sample__label_list=3)
    listing.cli("sample")
    signed = listed(listing)
    shutil.rmtree(listing.root / "samples")
    listing.cli("sample")
    assert len(signed) == 3
    assert "SEAL-1" in signed
    assert listed(listing) == signed


def test_labels_without_the_setting_name_it(listing):
    listing.configure(sample__label_list=None)
    assert "Set `sample.label_list`" in listing.cli("sample").err


def test_the_ceiling_of_the_list_stands_beside_the_verdict(listing, aws):
    aws.script = script()
    listing.sign()
    listing.run()
    outcome = listing.run("--holdout")
    within = 1 - len(rare(drawn(listing, "holdout"))) / 20
    assert outcome.json["list_ceilings"] == {"larger": pytest.approx(within)}
    assert outcome.check("match")["estimate"] == pytest.approx(within)
    assert f"at most {within:.0%} for larger" in listing.cli("report", "--format", "markdown").out


def test_a_catalogue_sets_a_ceiling_weighted_by_traffic(project, aws):
    aws.script = script()
    rows = history(written=14, phone=6)
    project.rows([*rows[:-3], *(row | {"truth": "HOSE-2"} for row in rows[-3:])])
    project.write("parts.csv", "code\nSEAL-1\nPUMP-9\n")
    project.sign(prompt__catalogue="parts.csv", sample__shares={"written": 0.5, "phone": 0.5})
    assert project.run().json["list_ceilings"] == {"larger": 0.75}


def test_every_form_says_what_share_of_the_history_it_covers(project, aws):
    aws.script = script()
    rows = history(written=40)
    project.rows([*rows[:26], *(row | {"truth": ""} for row in rows[26:]), dict.fromkeys(rows[0], "")])
    project.sign(history__blank_truth="unlabelled")

    printed = project.cli("run").out

    (folder,) = project.root.glob("runs/2*")
    assert json.loads((folder / "verdict.json").read_text())["coverage"] == 0.65
    assert "covers 65% of the history" in " ".join(printed.split())
    assert "covers 65% of the history" in (folder / "scorecard.html").read_text()
    decision = (folder / "decision.md").read_text()
    assert "covers 65% of the history" in decision
    assert "unlabelled: 14" in decision
    table = " ".join(project.cli("report").out.split())
    assert "All categories 100.0%" in table
    assert "Shares are of the 65% of the history that the verdict covers." in table
    assert 'name="history covered" value="65%"' in project.cli("report", "--format", "junit").out
    assert "covers 65% of the history" in outcome_of(Evaluation().findings().verdict).message
    sheet = csv.DictReader(io.StringIO(project.cli("report", "--format", "csv").out))
    assert {row["history_covered"] for row in sheet} == {"0.65"}
