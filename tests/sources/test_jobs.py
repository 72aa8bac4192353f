import json
import re
from dataclasses import replace

import pytest

from orchestrator.sandbox import THROTTLED_JOB, Fault, Job, Reply, RowFault, Score
from tests.project import (
    BOTH,
    BUCKET,
    CALLS,
    HARNESS,
    JUDGE,
    JUDGED,
    LARGER,
    PROGRAMMATIC,
    REGION,
    WRONG,
    criterion,
    history,
    script,
)
from tests.waiting import wait_until

CORRECT = criterion({"metric": "judge.Correctness", "at_least": 0.7})


@pytest.fixture(autouse=True)
def jobs_only(project, aws):
    aws.script = script()
    project.configure(harness=None, jobs=PROGRAMMATIC)


def created(aws):
    return [request.params for request in aws.calls("CreateEvaluationJob") if request.status == 202]


def jobs_at_aws(aws):
    return aws.session(REGION).client("bedrock").list_evaluation_jobs()["jobSummaries"]


def test_both_jobs_name_the_candidates_tagged_profile_and_carry_the_whole_prompt(project, aws):
    project.write("system.j2", "Pick the parts.")
    project.sign(jobs=PROGRAMMATIC | JUDGED, prompt__system="system.j2")
    assert project.run().code == 0

    (profile,) = aws.calls("CreateInferenceProfile")
    assert {"key": "bedrock-eval:candidate", "value": "larger"} in profile.params["tags"]
    models = [job["inferenceConfig"]["models"][0]["bedrockModel"] for job in created(aws)]
    assert len(models) == 2
    assert models[0] == models[1]
    assert ":application-inference-profile/" in models[0]["modelIdentifier"]
    assert json.loads(models[0]["inferenceParams"]) == {"inferenceConfig": {"maxTokens": 100}}
    key = aws.calls("PutObject")[-1].key
    dataset = aws.session(REGION).client("s3").get_object(Bucket=BUCKET, Key=key)["Body"].read().splitlines()
    assert re.fullmatch(r"Pick the parts\.\n\nCallout: <\w+ \d+>", json.loads(dataset[0])["prompt"])


def test_a_second_run_measures_afresh_through_the_same_profile(project, aws):
    project.sign()
    first, second = project.run(), project.run()

    assert first.json["run"] != second.json["run"]
    assert len(created(aws)) == 2
    assert len(aws.calls("CreateInferenceProfile")) == 1


def test_a_sample_over_1000_rows_is_split_over_jobs_and_folded_back_from_shuffled_files(project, aws):
    project.rows(history(written=700, phone=400))
    aws.script = script(Reply(prompt="<phone 1", text=WRONG), jobs=[Job(shuffle=True, files=2, prefixed_names=True)])
    project.sign(
        sample__size=1100, criterion__checks=[{"metric": "programmatic.Accuracy", "each_category_at_least": 0}]
    )
    ran = project.run()

    assert len(created(aws)) == 2
    # "<phone 1" begins 1, 10-19 and 100-199, and a wrong answer shares one of its two words with the truth.
    assert ran.check("programmatic.Accuracy", "phone")["estimate"] == pytest.approx((289 + 111 * 0.5) / 400)
    assert ran.check("programmatic.Accuracy", "written")["estimate"] == 1


def test_awkward_names_give_valid_job_names_and_the_harness_answers_keep_their_label(project, aws):
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    project.sign(
        name="A name of seventy characters, with Capitals, commas and spaces, too long",
        candidates={"Sonnet 4.5_AU": {"model": LARGER}, "Sonnet 4_5 AU": {"model": LARGER}},
        harness=HARNESS,
        jobs=JUDGED,
        criterion=CORRECT,
    )
    assert project.run().code == 6

    names = {job["jobName"] for job in created(aws)}
    assert len(names) == 2
    assert all(re.fullmatch(r"[a-z0-9](-*[a-z0-9]){0,62}", name) and len(name) <= 63 for name in names)
    assert all("precomputedInferenceSource" in job["inferenceConfig"]["models"][0] for job in created(aws))
    assert len(aws.calls(*CALLS)) == 40


@pytest.mark.parametrize("miss", [{"text": ""}, {"stop_reason": "guardrail_intervened"}, {"stop_reason": "max_tokens"}])
def test_a_harness_reply_that_is_not_whole_is_the_judges_worst_score_not_an_unscored_row(project, aws, miss):
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    aws.script = script(Reply(prompt="<phone 0>", **miss))
    project.sign(harness=HARNESS, jobs=JUDGED, criterion=CORRECT)

    check = project.run().check("judge.Correctness")
    assert check["estimate"] == pytest.approx(19 / 20)
    assert check["unscored"] == 0


def test_custom_metrics_are_defined_named_and_read_back(project, aws):
    custom = {"name": "RightParts", "instructions": "{{ground_truth}} {{prediction}}", "scale": ["No", "Some", "All"]}
    project.write("judge.yaml", {"model": "acme.judge-never-seen-v9:0", "custom_metrics": [custom]})
    project.sign(jobs=JUDGED, criterion=criterion({"metric": "judge.RightParts", "at_least": 0.9}))
    ran = project.run()

    assert ran.code == 6
    assert ran.check("judge.RightParts")["estimate"] == 1
    automated = created(aws)[0]["evaluationConfig"]["automated"]
    scale = automated["customMetricConfig"]["customMetrics"][0]["customMetricDefinition"]["ratingScale"]
    assert [rating["value"]["floatValue"] for rating in scale] == [0, 0.5, 1]


def test_jobs_share_no_model_at_one_time_but_overlap_on_different_ones(project, aws):
    aws.script = script(job_seconds=0.15, fail_concurrent_jobs=True)
    project.sign(candidates=BOTH, jobs=PROGRAMMATIC | JUDGED)

    assert project.run("--detach").code == 5
    assert len(created(aws)) == 2
    assert project.run().code == 0
    assert len(created(aws)) == 4
    assert aws.most_jobs_at_once() == 1


@pytest.mark.parametrize(("failures", "code", "launches"), [(2, 0, 3), (9, 1, 3)])
def test_a_throttled_job_is_relaunched_a_bounded_number_of_times(project, aws, failures, code, launches):
    aws.script = script(jobs=[Job(failure=THROTTLED_JOB, times=failures)])
    project.sign()

    assert project.run().code == code
    assert len({job["jobName"] for job in created(aws)}) == launches


def test_a_refused_candidate_is_not_evaluated_and_a_rerun_does_not_recreate_the_others_job(project, aws):
    refusal = Fault(operation="CreateEvaluationJob", model="nova", code="ValidationException", message="No such model")
    aws.script = script(Reply(model="claude", text=WRONG), faults=[refusal])
    project.sign(candidates=BOTH)
    ran = project.run()

    larger, cheaper = ran.json["candidates"].values()
    assert ran.code == 1
    assert larger["verdict"] == "NO-GO"
    assert cheaper["verdict"] == "NOT-EVALUATED"
    assert "No such model" in cheaper["reason"]
    aws.script = script()
    again = project.run()
    assert again.code == 0
    assert again.json["recommended"] == "cheaper"
    assert len(created(aws)) == 2
    assert again.json["candidates"]["larger"]["verdict"] == "NO-GO"


def test_a_go_stands_although_a_rival_could_not_be_run(project, aws):
    aws.script = script(jobs=[Job(model="nova", failure="The model is marked by provider as Legacy")])
    project.sign(candidates=BOTH)
    ran = project.run()

    assert ran.code == 0
    assert "marked by provider as Legacy" in ran.json["candidates"]["cheaper"]["reason"]


def test_a_request_that_breaks_the_service_model_is_not_sent(project, aws):
    project.sign(prompt__model_fields={"note": "x" * 1100})
    ran = project.run()

    assert ran.code == 1
    assert aws.calls("CreateEvaluationJob") == []
    assert "inferenceParams has a length of" in ran.json["candidates"]["larger"]["reason"]


def test_a_role_in_another_account_is_refused_before_anything_is_paid(project, aws):
    aws.script = script(account="111111111111")
    project.sign(aws__role_arn="arn:aws:iam::222222222222:role/evaluation")
    ran = project.run()

    assert ran.code == 2
    assert aws.calls("PutObject", "CreateEvaluationJob") == []
    assert "111111111111" in ran.err
    assert "222222222222" in ran.err


def test_a_null_score_is_unscored_and_blocks_a_go_that_it_could_overturn(project, aws):
    project.rows(history(only=4))
    aws.script = script(scores=[Score(prompt="<only 2>", result=0), Score(prompt="<only 3>", result=None)])
    project.sign(sample__size=4, jobs=JUDGED, criterion=CORRECT)
    ran = project.run()

    check = ran.check("judge.Correctness")
    assert ran.code == 4
    assert check["rows"] == 4
    assert check["unscored"] == 1
    assert check["estimate"] == 0.5
    assert check["best_case"] == 0.75
    assert "2 of 3 scored, 1 of 4 unscored" in ran.json["candidates"]["larger"]["reason"]


def test_rows_without_scores_or_absent_from_the_output_are_unscored_and_repeats_count_once(project, aws):
    faults = {
        "<written 0>": "no_scores",
        "<written 1>": "missing",
        "<written 2>": "duplicate",
        "<phone 0>": "no_result",
    }
    aws.script = script(row_faults=[RowFault(prompt=prompt, kind=kind) for prompt, kind in faults.items()])
    project.sign(jobs=JUDGED, criterion=criterion({"metric": "judge.Correctness", "at_least": 0.9}))
    ran = project.run()

    check = ran.check("judge.Correctness")
    assert ran.code == 4
    assert check["rows"] == 20
    assert check["unscored"] == 3
    assert check["hits"] == 17


def test_a_category_with_no_scored_row_is_named_and_allows_no_go(project, aws):
    aws.script = script(row_faults=[RowFault(prompt="<phone", kind="missing")])
    project.sign(criterion=criterion({"metric": "match", "at_least": 0.5}))
    ran = project.run()

    assert ran.code == 4
    assert ran.check("match")["estimate"] == pytest.approx(0.7)
    assert "phone" in ran.json["candidates"]["larger"]["reason"]


def test_an_output_with_no_readable_line_gives_no_verdict_and_is_fetched_again_for_nothing(project, aws):
    aws.script = script(row_faults=[RowFault(kind="corrupt")])
    project.sign()
    ran = project.run()

    assert ran.code == 1
    assert ran.json["candidates"]["larger"]["verdict"] == "NOT-EVALUATED"
    assert "holds no result" in ran.json["candidates"]["larger"]["reason"]
    fetched = len(aws.calls("GetObject"))
    assert project.run().code == 1
    assert len(created(aws)) == 1
    assert len(aws.calls("GetObject")) > fetched
    aws.script = script()
    assert project.run("--afresh").code == 0


def test_expired_credentials_stop_the_run_and_the_next_polls_the_same_job(project, aws):
    expiry = Fault(operation="GetEvaluationJob", after=2, code="ExpiredTokenException")
    aws.script = script(faults=[expiry], job_seconds=600)
    project.sign()
    ran = project.run()

    assert ran.code == 1
    assert len(aws.calls("GetEvaluationJob")) == 3
    assert "Sign in again" in ran.err
    aws.script = script()
    aws.finish_jobs()
    assert project.run().code == 0
    assert len(aws.calls("CreateEvaluationJob")) == 1


def test_a_job_whose_creation_reply_was_lost_is_not_paid_for_twice(project, aws):
    aws.script = script(faults=[Fault(operation="CreateEvaluationJob", lose_reply=True, times=1)])
    project.sign()

    assert project.run().code == 0
    assert len(jobs_at_aws(aws)) == 1


@pytest.mark.parametrize("lines_kept", [0, 1, 2])
def test_however_little_of_the_journal_a_kill_left_the_same_job_is_picked_up(project, aws, lines_kept):
    aws.script = script(job_seconds=600)
    project.sign()
    journal = project.folder(project.run("--detach")) / "programmatic/larger/jobs.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[:lines_kept]) + '{"run": "torn')
    aws.finish_jobs()

    assert project.run().code == 0
    assert len(aws.calls("CreateEvaluationJob")) == 1


def test_detach_lists_what_waits_and_gives_no_verdict(project, aws):
    aws.script = script(job_seconds=600)
    project.sign(jobs=PROGRAMMATIC | JUDGED, harness=HARNESS)
    ran = project.run("--detach")

    assert ran.code == 5
    assert ran.json["verdict"] is None
    assert aws.calls(*CALLS) == []
    assert [line.rpartition(": ")[2] for line in ran.json["waiting"]] == ["running", *["waits for the next run"] * 2]
    with pytest.MonkeyPatch.context() as narrow:
        narrow.setenv("COLUMNS", "40")
        assert {"InProgress", ran.json["run"], created(aws)[0]["jobName"]} <= set(project.cli("status").out.split())
    assert project.cli("report", project.folder(ran)).code == 2
    for expected in (5, 0):
        aws.finish_jobs()
        assert project.run("--detach").code == expected


def test_waiting_has_a_deadline_that_leaves_the_job_running(project, aws):
    aws.script = script(job_seconds=600)
    project.sign(jobs__deadline_minutes=0.001)
    ran = project.run()

    assert ran.code == 1
    assert jobs_at_aws(aws)[0]["status"] == "InProgress"
    assert "deadline_minutes" in ran.err


def test_stop_ends_running_jobs_and_the_next_run_keeps_the_finished_ones(project, aws):
    aws.script = script(jobs=[Job(model="nova", seconds=600, stop_seconds=0)])
    project.sign(candidates=BOTH)
    project.run("--detach")

    assert "Stopped" in project.cli("stop").out
    aws.script = script()
    assert project.run().code == 0
    assert sorted(job["status"] for job in jobs_at_aws(aws)) == ["Completed", "Completed", "Stopped"]


def test_a_job_is_not_launched_if_its_estimate_would_pass_the_cap(project, aws):
    priced = {"larger": {"model": LARGER, "usd_per_million": {"input": 3, "output": 15}}}
    project.sign(candidates=priced, max_spend_usd=0.01)
    ran = project.run()

    assert ran.code == 1
    assert created(aws) == []
    assert "max_spend_usd" in ran.err
    project.configure(max_spend_usd=1)
    assert project.run().code == 0


def test_a_second_run_in_the_folder_is_turned_away_and_a_killed_one_blocks_nothing(project, aws):
    aws.script = replace(aws.script, job_seconds=600)
    project.sign()
    with project.spawn("run") as first:
        wait_until(lambda: aws.calls("GetEvaluationJob"), first)
        second = project.run()
        first.kill()

    assert second.code == 1
    assert "Another bedrock-eval command" in second.err
    aws.finish_jobs()
    assert project.run().code == 0
    assert len(created(aws)) == 1
