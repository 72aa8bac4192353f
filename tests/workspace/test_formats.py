"""What each released format stored still opens whole. The folders in tests/formats/ must never be edited."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from orchestrator import Evaluation
from orchestrator.common.files import as_json
from orchestrator.common.version import FORMAT
from tests.project import CALLS, REGION

FORMATS = Path(__file__).parents[1] / "formats"
TOTALS = {
    1: {
        ("harness", "match"): 12,
        ("baseline", "match"): 13,
        ("human", "human.correct"): 12,
        ("programmatic", "programmatic.Accuracy"): 13.5,
        ("judge", "judge.Correctness"): 12,
    },
    2: {
        ("harness", "match"): 12,
        ("baseline", "match"): 12,
        ("human", "human.correct"): 12,
        ("programmatic", "programmatic.Accuracy"): 13.5,
        ("judge", "judge.Correctness"): 12,
        ("scorer", "scorer.short"): 15,
    },
}
BOUGHT_SOURCES = {1: 3, 2: 4}


@pytest.fixture(params=range(1, FORMAT + 1))
def version(request):
    return request.param


@pytest.fixture
def stored(version, project):
    """An evaluation that was signed, run, accepted, run again with another prompt, and reviewed.

    From format 2 it has waves, a scorer and a pilot, and `own/` has candidates that need no AWS.
    `refilled/` has attachments, rows that were bought again, and marks that carry over to a re-evaluation.
    Its scorecards are left out: they are only ever written, never read.
    """
    shutil.copytree(FORMATS / str(version), project.root, dirs_exist_ok=True)
    return project


def runs(project):
    return sorted(project.root.glob("runs/2*"))


def looks(project):
    return [*project.root.glob("signatures/*/looks.json"), *project.root.glob("signatures/*/looks/*")]


def within(old, new):
    """`new`, less any key that a later version has added. A step's working may be reworded, and its result may not."""
    if isinstance(old, dict):
        return {key: value if key == "working" else within(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return pytest.approx(new) if isinstance(new, float) else new


def test_each_run_folder_alone_gives_its_stored_verdict_again(stored, version):
    for configuration in (stored.root / "evaluation.yaml", *stored.root.glob("*/evaluation.yaml")):
        configuration.unlink()
    assert len(runs(stored)) == 2
    for run in stored.root.glob("**/runs/2*"):
        old = json.loads((run / "verdict.json").read_bytes())
        new = json.loads(as_json(Evaluation().findings(str(run)).verdict))
        del old["format"]
        if version == 1:
            for candidate in old["candidates"].values():  # Tuning no longer puts a NO-GO in doubt.
                candidate["doubts"] = [doubt for doubt in candidate["doubts"] if "other variant" not in doubt]
            # It stated an assumption that its own formula did not use.
            del old["candidates"]["larger"]["value"]["assumption"]
        assert old == within(old, new)
        for form in ("html", "markdown", "junit"):
            assert run.name in Evaluation().report(str(run), form=form)


def test_every_source_of_evidence_is_read_back(stored, version):
    sheet = stored.cli("report", "--format", "csv").out.lstrip("\ufeff")
    rows = list(csv.DictReader(io.StringIO(sheet)))

    for (source, metric), total in TOTALS[version].items():
        assert sum(float(row[metric]) for row in rows if row["source"] == source) == total


@pytest.mark.parametrize("version", [2])
def test_refills_attachments_and_carried_marks_are_read_back_and_still_reused(stored, aws):
    evaluation = Evaluation(stored.root / "refilled/evaluation.yaml")
    with_gaps, refilled, carried = (evaluation.findings(run.run) for run in evaluation.runs())
    first = next(row for row in refilled.run.sample.rows if row.id == "J0")
    aws.provision(REGION, "example-evaluations")

    assert [each.verdict.verdict for each in (with_gaps, refilled)] == ["INCONCLUSIVE", "GO"]
    assert len(refilled.run.attempts["lite"]) == 10 + 2
    assert [file.path for file in first.files] == ["0.png", "report.txt"]
    assert [turn.text for turn in first.turns] == ["It leaks", "Where?"]
    assert carried.verdict.candidates["lite"].checks[0].caveat.kind == "marks_carried_over"
    assert evaluation.run(if_changed=True).verdict.verdict == carried.verdict.verdict
    assert not aws.calls(*CALLS, "CreateEvaluationJob")


def test_the_signature_its_rows_and_the_acceptance_still_govern_a_new_run(stored):
    accepted = runs(stored)[0].name
    shutil.rmtree(stored.root / "samples")

    verdict = stored.run("--sandbox").json

    assert verdict["accepted"] == "larger"
    assert verdict["variants_tried"] == 2
    assert verdict["signed_after_results"] is False
    assert stored.cli("compare", "--json").json["reference"] == accepted


def test_a_stored_run_that_todays_rules_decide_differently_shows_both(stored):
    run = runs(stored)[0]
    assert "today's rules" not in stored.cli("report", run, "--format", "markdown").out
    verdict = json.loads((run / "verdict.json").read_bytes())
    verdict["verdict"] = verdict["candidates"]["larger"]["verdict"] = "GO"
    (run / "verdict.json").write_text(json.dumps(verdict))

    assert "larger was GO, and by today's rules is NO-GO" in stored.cli("report", run, "--format", "markdown").out


@pytest.mark.parametrize("version", [1])
def test_a_stored_run_that_todays_bounds_do_not_confirm_shows_both(stored):
    path = next(
        path for run in runs(stored) if not json.loads((path := run / "verdict.json").read_bytes())["confirmed"]
    )
    verdict = json.loads(path.read_bytes())
    verdict["candidates"]["larger"]["confirmed"] = True
    path.write_text(json.dumps(verdict))

    assert "by today's rules is not confirmed" in stored.cli("report", path.parent, "--format", "markdown").out


def test_a_new_run_remembers_the_stored_verdicts_and_leaves_the_stored_looks_alone(stored):
    before = {path: path.read_bytes() for path in looks(stored)}
    last = runs(stored)[-1].name

    earlier = stored.run("--sandbox").json["candidates"]["larger"]["earlier"]

    assert earlier == [{"run": last, "slice": "working", "verdict": "NO-GO"}]
    assert before
    assert {path: path.read_bytes() for path in before} == before


def test_evidence_that_was_paid_for_is_still_reused(stored, version):
    with (stored.root / "evaluation.yaml").open("a") as file:
        file.write("max_age_days: 36500\n")
    assert stored.run("--sandbox", "--if-changed").err.count("reusing the evidence") == BOUGHT_SOURCES[version]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("signatures/*/signature.json", "run --sandbox"),
        ("looks", "run --sandbox"),
        ("signatures/*/ledger.json", "sample --redraw"),
        ("samples/*/sample.json", "sample"),
        ("runs/*/run.json", "report"),
        ("runs/*/verdict.json", "status"),
        ("runs/*/reviews/*.json", "report"),
    ],
)
def test_a_newer_format_is_refused_and_left_as_it_is(stored, file, command):
    path = max(looks(stored) if file == "looks" else stored.root.glob(file))
    path.write_text(newer := json.dumps({"format": FORMAT + 1}))

    outcome = stored.cli(*command.split())

    assert outcome.code == 2
    assert f"is in format {FORMAT + 1}" in outcome.err
    assert path.read_text() == newer
