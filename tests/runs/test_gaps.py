"""Repeating the command buys only the rows that are missing, and is never a second chance for the others."""

import json
import shutil

import pytest

from orchestrator.sandbox import ModelFault, Reply, RowFault, Score
from tests.project import BUCKET, CALLS, JUDGE, JUDGED, PROGRAMMATIC, REGION, WRONG, criterion, history, script

MATCH, CORRECT = {"metric": "match", "at_least": 0.95}, {"metric": "judge.Correctness", "at_least": 0.95}
ANY_MATCH = MATCH | {"at_least": 0.1}
"""Beside this, a judge needs no marks for a final GO."""
PHONES = [f"<phone {n}>" for n in range(4)]
NULLS = [Score(prompt=text, result=None) for text in PHONES]
THROTTLED = [ModelFault(prompt=text, kinds=["throttle"]) for text in PHONES]
WAVES = {"sample__allocation": "waves", "sample__size": 200}


def judge_of(project, answers):
    settings = {"model": JUDGE, "metrics": ["Builtin.Correctness"]}
    project.write("judge.yaml", settings | ({"answers": answers} if answers else {}))


def sent_to_jobs(aws):
    """The datasets of the jobs that were created, as the service read them."""
    s3 = aws.session(REGION).client("s3")
    configs = [call.params["evaluationConfig"]["automated"] for call in aws.calls("CreateEvaluationJob")]
    uris = [config["datasetMetricConfigs"][0]["dataset"]["datasetLocation"]["s3Uri"] for config in configs]
    bodies = [s3.get_object(Bucket=BUCKET, Key=uri.partition(f"{BUCKET}/")[2])["Body"].read() for uri in uris]
    return [json.loads(line) for body in bodies for line in body.splitlines()]


def texts(records):
    return sorted(record["prompt"].removeprefix("Callout: ") for record in records)


def repeat(project, aws, *flags, sandbox=None):
    aws.script = sandbox or script()
    aws.requests.clear()
    return project.run(*flags)


@pytest.mark.parametrize("flags", [(), ("--if-changed",)])
@pytest.mark.parametrize("answers", ["harness", "job"])
def test_four_null_scores_of_sixty_cost_four_rows_and_no_new_answer(project, aws, flags, answers):
    project.rows(history(written=40, phone=20))
    judge_of(project, answers)
    aws.script = script(scores=NULLS)
    project.sign(sample__size=60, jobs=JUDGED, criterion=criterion(CORRECT, ANY_MATCH))
    first = project.run(*flags)
    assert first.code == 4
    assert "4 rows" in first.err

    again = repeat(project, aws, *flags, sandbox=script(Reply(text=WRONG)))

    assert again.code == 0
    assert again.check("judge.Correctness")["hits"] == 60
    assert texts(sent_to_jobs(aws)) == PHONES
    assert not aws.calls(*CALLS)


@pytest.mark.parametrize("kind", ["missing", "corrupt"])
def test_a_line_that_a_job_dropped_or_garbled_is_all_that_is_bought_again(project, aws, kind):
    aws.script = script(row_faults=[RowFault(prompt=text, kind=kind) for text in PHONES])
    project.sign(harness=None, jobs=PROGRAMMATIC, criterion=criterion(MATCH))
    assert project.run().check("match")["unscored"] == 4

    assert repeat(project, aws).code == 0
    assert texts(sent_to_jobs(aws)) == PHONES


def test_a_job_that_must_answer_again_cannot_turn_a_miss_into_a_hit(project, aws):
    aws.script = script(Reply(prompt=PHONES[0], text=WRONG), scores=NULLS)
    checks = MATCH, {"metric": "programmatic.Accuracy", "at_least": 0.9}
    project.sign(harness=None, jobs=PROGRAMMATIC, criterion=criterion(*checks))
    assert project.run().code == 4

    again = repeat(project, aws)

    assert again.check("match")["hits"] == 19
    assert again.check("programmatic.Accuracy")["unscored"] == 1


def test_lost_calls_are_made_and_judged_and_a_miss_at_the_end_stays_a_miss(project, aws):
    judge_of(project, "harness")
    aws.script = script(
        model_faults=[ModelFault(after=19, kinds=["model_error"]), ModelFault(times=4, kinds=["throttle"])]
    )
    project.sign(jobs=JUDGED, criterion=criterion(MATCH, CORRECT), harness__attempts=1, harness__concurrency=1)
    assert project.run().check("match")["unscored"] == 4

    again = repeat(project, aws)

    assert again.check("match")["hits"] == 19
    assert again.check("judge.Correctness")["hits"] == 19
    assert len(aws.calls(*CALLS)) == 4
    assert len(sent_to_jobs(aws)) == 4


def test_a_score_that_was_given_stands_when_its_row_is_judged_again_for_another(project, aws):
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness", "Builtin.Completeness"]})
    low = Score(prompt=PHONES[0], metric="Correctness", result=0)
    aws.script = script(scores=[low, Score(prompt="<phone", metric="Completeness", result=None)])
    project.sign(
        jobs=JUDGED, criterion=criterion(ANY_MATCH, CORRECT, {"metric": "judge.Completeness", "at_least": 0.9})
    )
    assert project.run().code == 4

    again = repeat(project, aws)

    assert again.code == 0
    assert again.check("judge.Correctness")["hits"] == 19


@pytest.mark.parametrize(
    "fault", [{"scores": NULLS}, {"row_faults": [RowFault(prompt=t, kind="corrupt") for t in PHONES]}]
)
def test_rows_that_are_null_every_time_do_not_keep_a_plain_run_from_measuring_afresh(project, aws, fault):
    project.sign(jobs=JUDGED, criterion=criterion(CORRECT))
    bought = []
    for _ in range(3):
        assert repeat(project, aws, sandbox=script(**fault)).code == 4
        bought.append(len(sent_to_jobs(aws)))

    assert bought == [20, 4, 20]


def test_a_refill_that_is_detached_and_stopped_buys_each_gap_once(project, aws):
    judge_of(project, "harness")
    aws.script = script(model_faults=THROTTLED)
    project.sign(jobs=JUDGED, criterion=criterion(CORRECT, ANY_MATCH), harness__attempts=1)
    project.run()
    assert repeat(project, aws, "--detach", sandbox=script(job_seconds=600)).code == 5
    aws.finish_jobs()
    project.cli("stop")

    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 4
    assert texts(sent_to_jobs(aws)) == PHONES


@pytest.mark.parametrize("source", ["harness", "judge"])
def test_under_waves_no_row_with_a_score_is_bought_again_and_the_try_is_the_same(project, aws, source):
    project.rows(history(written=140, phone=60))
    judge_of(project, "harness")
    faults = {"model_faults": [ModelFault(prompt="<phone", kinds=["throttle"], rate=0.6)]}
    aws.script = script(**faults if source == "harness" else {"scores": [Score(prompt="<phone", rate=0.6)]})
    bars = criterion(MATCH | {"at_least": 0.88}, CORRECT | {"at_least": 0.88}, rule="confidence")
    project.sign(**WAVES, jobs=JUDGED, criterion=bars, harness__attempts=1, harness__concurrency=1)
    first = project.run()
    assert first.code == 4
    answered = {call.prompt for call in aws.calls(*CALLS) if call.status == 200}
    judged = {record["prompt"] for record in sent_to_jobs(aws) if "<written" in record["prompt"]}

    again = repeat(project, aws)

    assert again.code == 0
    assert answered.isdisjoint(call.prompt for call in aws.calls(*CALLS))
    assert judged.isdisjoint(record["prompt"] for record in sent_to_jobs(aws))
    assert again.json["candidates"]["larger"]["k"] == 1


def test_two_runs_that_grow_one_piece_with_different_rows_get_different_jobs(project, aws):
    project.rows(history(written=140, phone=60))
    aws.script = script()
    project.sign(
        **WAVES, harness=None, jobs=PROGRAMMATIC, criterion=criterion(MATCH | {"at_least": 0.5}, rule="confidence")
    )
    assert project.run().code == 0
    project.sign(criterion=criterion(MATCH | {"at_least": 0.5, "each_category_at_least": 0.92}, rule="confidence"))
    shutil.rmtree(project.folder(project.run("--if-changed")))
    assert len(sent_to_jobs(aws)) == 100 + 30
    project.sign(criterion=criterion(MATCH | {"at_least": 0.5}, rule="confidence"))

    repeat(project, aws, "--if-changed", "--all-rows")

    assert len(sent_to_jobs(aws)) == 100


def test_filling_the_gaps_of_the_hold_out_gives_a_final_go(project, aws):
    project.rows(history(written=140, phone=60))
    aws.script = script(scores=[Score(prompt="<phone", result=None)])
    bar = criterion(CORRECT | {"at_least": 0.9}, ANY_MATCH, rule="confidence")
    project.sign(sample__size=60, sample__holdout=60, jobs=JUDGED, criterion=bar)
    assert project.run("--holdout").code == 4

    again = repeat(project, aws, "--holdout")

    assert again.code == 0
    assert again.json["candidates"]["larger"]["k"] == 1
