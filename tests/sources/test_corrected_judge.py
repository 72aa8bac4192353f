"""A judge that decides alone, and the marks that correct it, through the real command."""

import csv

import pytest

from orchestrator.sandbox import Reply, Score
from tests.project import JUDGE, JUDGED, WRONG, Outcome, criterion, history, script

JUDGE_ALONE = {"metric": "judge.Correctness", "at_least": 0.7, "review_rows": 30}


def run_judged(project, aws, *, wrong=False, checks=(JUDGE_ALONE,), rule="confidence", **sample):
    """The judge passes everything. With `wrong`, 55 of the 80 answers are wrong."""
    project.rows(history(only=80))
    replies = [Reply(prompt=f"<only {digit}", text=WRONG) for digit in "12345" if wrong]
    aws.script = script(*replies, scores=[Score(result=1)])
    sample = {"size": 80, "seed": 1, **sample}
    project.sign(sample=sample, harness=None, jobs=JUDGED, criterion=criterion(*checks, rule=rule))
    return project.run()


def mark(project, *, rows=1, keep=lambda place, right: True):
    assert project.cli("review", "export", "--rows", rows).code == 0
    with (project.root / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    for place, line in enumerate(lines):
        right = "SEAL-1" in line[3]
        line[4] = ("yes" if right else "no") if keep(place, right) else ""
    with (project.root / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *lines])
    imported = project.cli("review", "import", "review.csv")
    (verdict,) = project.root.glob("runs/*/verdict.json")
    return imported.code, Outcome(imported.code, verdict.read_text(), "").check("judge.Correctness")


@pytest.mark.parametrize("allocation", ["proportional", "waves"])
def test_a_go_is_final_only_once_people_have_checked_the_judge(project, aws, allocation):
    run = run_judged(project, aws, allocation=allocation)
    refused = project.cli("accept", run.json["run"], "--by", "Service manager")

    assert run.code == 6
    assert run.json["candidates"]["larger"]["not_final"] == "judge_unchecked"
    assert run.check("judge.Correctness")["rows"] == 80
    assert "review export" in " ".join(project.cli("report").out.split())
    assert "nobody has checked" in " ".join(refused.err.split())

    code, check = mark(project)

    assert code == 0
    assert check["note"] == "corrected by 30 marks from the judge's own 1.000"
    assert 0.89 < check["lower"] <= 0.05 ** (1 / 30)


@pytest.mark.parametrize(("bar", "code"), [(0.85, 0), (0.95, 6)])
def test_under_the_estimate_rule_a_go_is_final_only_if_the_corrected_bound_clears(project, aws, bar, code):
    """Thirty marks, all right, give a lower bound of 0.05 ** (1 / 30), which is 0.905."""
    run = run_judged(project, aws, checks=[JUDGE_ALONE | {"at_least": bar}], rule="estimate")

    marked, check = mark(project)
    accepted = project.cli("accept", run.json["run"], "--by", "Service manager")

    assert check["outcome"] == "pass"
    assert marked == code
    assert ("too few marks" in " ".join(accepted.err.split())) is bool(code)
    assert ("review_rows" in project.cli("report").out) is bool(code)


def test_marks_overturn_a_lenient_judge_and_only_the_signed_rows_count(project, aws):
    run_judged(project, aws, wrong=True)

    code, check = mark(project, rows=60)

    assert code == 3
    assert check["rows"] == 30


def test_marking_only_the_right_answers_gives_no_final_go(project, aws):
    run_judged(project, aws, wrong=True)

    assert mark(project, keep=lambda _, right: right)[0] == 6


def test_a_row_left_unmarked_counts_as_the_worst(project, aws):
    run_judged(project, aws)

    code, check = mark(project, keep=lambda place, _: place < 21)

    assert code == 4
    assert check["estimate"] == pytest.approx(21 / 30)


@pytest.mark.parametrize(
    ("beside", "code"),
    [
        ({"metric": "match", "at_least": 0.5}, 0),
        ({"metric": "match", "at_least": 0}, 6),
        ({"metric": "valid", "at_least": 0.5}, 6),
    ],
)
def test_only_a_real_check_against_the_truth_spares_the_marks(project, aws, beside, code):
    assert run_judged(project, aws, checks=[{"metric": "judge.Correctness", "at_least": 0.7}, beside]).code == code


@pytest.mark.parametrize("rule", ["confidence", "estimate"])
def test_sign_warns_of_too_few_marks(project, rule):
    project.rows(history(only=80))
    bar = JUDGE_ALONE | {"at_least": 0.95}

    said = " ".join(project.sign(sample__size=80, jobs=JUDGED, criterion=criterion(bar, rule=rule)).out.split())

    assert "30 marks cannot clear every bar on judge.Correctness" in said
    assert "A GO is final only once people have marked about 30 rows" in said


def test_export_writes_the_sheet_that_the_judge_needs(project, aws):
    aws.script = script(scores=[Score(result=0)])
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Harmfulness"]})
    project.sign(harness=None, jobs=JUDGED, criterion=criterion({"metric": "judge.Harmfulness", "at_most": 0.1}))
    project.run()

    assert 'for "Harmfulness"' in " ".join(project.cli("review", "export").out.split())
