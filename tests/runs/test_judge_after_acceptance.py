"""Re-evaluating a candidate whose GO rests on a judge: which marks speak for answers that nobody has seen."""

import csv
import shutil

import pytest

from orchestrator.sandbox import Reply, Score
from tests.project import JUDGED, RIGHT, WRONG, criterion, history, script

JUDGE_ALONE = {"metric": "judge.Correctness", "at_least": 0.7, "review_rows": 80}
REWORDED = '{"parts":  ["SEAL-1"]}'


def answering(aws, right=RIGHT, *, wrong="", failed=""):
    """Rows whose number ends in a digit of `wrong` are wrong, and the judge fails those ending in one of `failed`."""
    replies = [Reply(prompt=f"{digit}>", text=WRONG) for digit in wrong]
    scores = [Score(prompt=f"{digit}>", result=0) for digit in failed]
    aws.script = script(*replies, Reply(text=right), scores=[*scores, Score(result=1)])


def mark(project, *, blank=0):
    """As people would who know the truth."""
    (project.root / "review.csv").unlink(missing_ok=True)
    assert project.cli("review", "export", "--rows", 1).code == 0
    with (project.root / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    for line in lines[blank:]:
        line[4] = "yes" if "SEAL-1" in line[3] else "no"
    with (project.root / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *lines])
    return project.cli("review", "import", "review.csv").code


def accept(project, *flags):
    assert project.cli("accept", "latest", "--by", "Service manager", *flags).code == 0


def sign(project, *, allocation="waves", holdout=0):
    project.rows(history(only=120 + 2 * holdout))
    sample = {"size": 120, "holdout": holdout, "seed": 1, "allocation": allocation}
    project.sign(sample=sample, harness=None, jobs=JUDGED, criterion=criterion(JUDGE_ALONE, rule="confidence"))


def accepted(project, *, holdout=0, **sample):
    sign(project, holdout=holdout, **sample)
    project.run()
    if holdout:
        project.run("--holdout")
    assert mark(project) == 0
    accept(project)


def why_not_final(outcome):
    return outcome.json["candidates"]["larger"]["not_final"]


@pytest.mark.parametrize("sample", [{}, {"allocation": "proportional"}, {"holdout": 120}])
def test_a_judge_that_never_caught_a_wrong_answer_vouches_for_no_new_ones(project, aws, sample):
    answering(aws)
    accepted(project, **sample)
    assert project.run().code == 0

    answering(aws, WRONG)
    drifted = project.run()

    assert drifted.code == 6
    assert why_not_final(drifted) == "judge_unproven"


def test_a_few_new_answers_keep_the_go_if_all_of_them_could_be_wrong(project, aws):
    answering(aws)
    accepted(project)

    answering(aws, wrong="01")
    assert project.run().code == 0
    answering(aws, wrong="0123")
    assert project.run().code == 6


@pytest.mark.parametrize("sample", [{}, {"allocation": "proportional"}, {"holdout": 120}])
def test_a_judge_that_is_shown_to_catch_wrong_answers_vouches_for_reworded_ones(project, aws, sample):
    answering(aws, wrong="0", failed="0")
    accepted(project, **sample)

    answering(aws, REWORDED, wrong="1", failed="1")
    assert project.run().code == 0
    answering(aws, REWORDED, wrong="012345", failed="012345")
    assert project.run().code == 3


def test_a_drop_that_the_judge_shows_only_in_part_calls_for_new_marks(project, aws):
    answering(aws, wrong="0", failed="0")
    accepted(project)

    answering(aws, REWORDED, wrong="01234", failed="012")
    drifted = project.run()

    assert why_not_final(drifted) == "marks_outdated"
    assert drifted.check("judge.Correctness")["estimate"] == pytest.approx(0.7, abs=0.01)
    assert mark(project) == 3


def test_a_harsh_judge_raises_no_false_alarm(project, aws):
    answering(aws, wrong="0", failed="01234")
    accepted(project)

    answering(aws, REWORDED, wrong="0", failed="01234")

    assert project.run().code == 0


def test_the_newest_marks_count_even_with_a_blank_among_them(project, aws):
    answering(aws, wrong="0", failed="0")
    accepted(project)
    answering(aws, WRONG, failed="0")
    project.run()
    assert mark(project, blank=1) == 3

    answering(aws, WRONG.replace("9", "8"), failed="0")

    assert project.run().check("judge.Correctness")["estimate"] < 0.1


def test_running_again_does_not_get_past_a_review_that_people_have_begun(project, aws):
    answering(aws, wrong="0", failed="0")
    accepted(project)
    answering(aws, WRONG, failed="0")
    project.run()

    assert mark(project, blank=50) == 6
    assert project.run("--if-changed").code == 6


def test_new_marks_settle_a_re_evaluation_and_speak_for_the_next(project, aws):
    answering(aws)
    accepted(project)
    answering(aws, REWORDED)
    assert project.run().code == 6

    assert mark(project) == 0
    answering(aws, REWORDED, wrong="0")
    assert project.run().code == 0


def test_only_a_reason_given_for_the_judge_itself_spares_the_marks(project, aws):
    answering(aws)
    sign(project, holdout=120)
    project.run()
    accept(project, "--reason", "No time for the hold-out")
    assert why_not_final(project.run()) == "judge_unchecked"

    accept(project, "--reason", "We checked this judge on another task")
    answering(aws, REWORDED)

    assert project.run().code == 0


def test_a_reason_that_also_overrules_a_no_go_does_not_spare_the_marks(project, aws):
    sign(project)
    answering(aws)
    unchecked = project.run()
    answering(aws, wrong="0123456", failed="0123456")
    assert project.run().code == 3
    assert project.cli("accept", unchecked.json["run"], "--by", "Service manager", "--reason", "A bad day").code == 0
    answering(aws)

    assert project.run().code == 6


@pytest.mark.parametrize("lose", [lambda run: (run / "sample.json").write_text("{"), shutil.rmtree])
def test_older_marks_do_not_stand_in_for_those_of_a_run_that_cannot_be_read(project, aws, lose):
    answering(aws, wrong="0", failed="0")
    accepted(project)
    answering(aws, WRONG, failed="0")
    drifted = project.run()
    assert mark(project) == 3
    lose(project.folder(drifted))

    answering(aws, WRONG.replace("9", "8"), failed="0")

    assert why_not_final(project.run()) == "judge_unchecked"
