"""A truth that is free text, or none, through the real command."""

import re

import pytest

from orchestrator.sandbox import Reply, Score
from tests.project import BOTH, JUDGE, JUDGED, criterion, history, script

REFERENCE = "[1] Replace the seal;\nthen test it at 4.0 bar"
ANSWER = "**Replace** the seal, and test it."
OVERLAP = """
def overlap(row, answer):
    return row.truth == {truth!r} and answer.items == (answer.text,)
"""
FORMS = ("text", "markdown", "junit", "csv", "html-no-text")


def configure(project, truth, **blocks):
    project.rows([row | {"truth": REFERENCE} for row in history(written=14, phone=6)])
    project.write("scorers.py", OVERLAP.format(truth=truth))
    kind = {"history__truth_kind": "text"} if truth else {"history__columns__truth": None}
    checks = criterion({"metric": "scorer.overlap", "at_least": 0.8})
    usual = {"history__list_separator": None, "prompt__answer_field": None, "criterion": checks}
    project.configure(**usual | kind | {"scorers": {"overlap": "scorers.py:overlap"}} | blocks)


@pytest.mark.parametrize("truth", [REFERENCE, None], ids=["a reference", "no truth"])
def test_nothing_speaks_of_a_match(project, aws, truth):
    aws.script = script(Reply(text=ANSWER), scores=[Score(result=1)])
    configure(project, truth, jobs=JUDGED, candidates=BOTH)

    said = {"plan": project.cli("plan"), "sign": project.sign(), "run": project.cli("run")}
    said |= {form: project.cli("report", "--format", form) for form in FORMS}
    again = project.run("--if-changed")

    assert again.check("scorer.overlap")["estimate"] == 1
    for name, outcome in said.items():
        assert outcome.code == 0, outcome.err
        text = re.sub(r"(?s)<(script|style).*?</\1>|</?\w[^<>]*>|not a\s+match\s+rate", "", outcome.out + outcome.err)
        assert not re.findall(r".{0,60}\b(?:match\w*|f1|constant|with decoration|labels?)\b.{0,60}", text), name
    assert "free text" in project.cli("mistakes").err


@pytest.mark.parametrize(
    ("truth", "blocks", "message"),
    [
        (REFERENCE, {"criterion": criterion({"metric": "match", "at_least": 0.8})}, "the truth is free text"),
        (None, {"criterion": criterion({"metric": "f1", "at_least": 0.8})}, "there is no `history.columns.truth`"),
        (REFERENCE, {"history__list_separator": ";"}, "list_separator needs labels"),
        (None, {"jobs": {"programmatic": {}}}, "programmatic needs `history.columns.truth`"),
    ],
)
def test_what_needs_labels_or_a_truth_is_refused(project, truth, blocks, message):
    configure(project, truth, **blocks)

    refused = project.cli("sample")

    assert refused.code == 2
    assert message in " ".join(refused.err.split())


def test_a_custom_judge_runs_with_no_truth_and_people_can_mark_its_answers(project, aws):
    aws.script = script(Reply(text=ANSWER), scores=[Score(result=1)])
    polite = {"name": "Polite", "instructions": "{{prediction}}", "scale": ["No", "Yes"]}
    project.write("judge.yaml", {"model": JUDGE, "custom_metrics": [polite]})
    configure(project, None, jobs=JUDGED, criterion=criterion({"metric": "judge.Polite", "at_least": 0.8}))
    project.sign()

    assert project.run().code == 6
    project.cli("review", "export")
    sheet = project.root / "review.csv"
    sheet.write_text(sheet.read_text().replace(f'{ANSWER}",,', f'{ANSWER}",yes,'))
    assert project.cli("review", "import", sheet).code == 0


def test_the_baseline_can_be_named_after_signing(project, aws):
    aws.script = script()
    project.rows([row | {"today": "SEAL-1"} for row in history(written=14, phone=6)])
    project.sign(history__columns__baseline="today")
    project.configure(history__baseline_name="Rules engine")

    assert project.run().code == 0
    report = project.cli("report", "--format", "markdown").out
    assert "Rules engine matches 100.00%" in report
    assert "human baseline" not in report
