"""Profiles and evaluation jobs."""

import json
import math
import re

import pytest
from botocore.exceptions import ConnectionClosedError

from orchestrator.sandbox import ACCOUNT, THROTTLED_JOB, Fault, Job, Reply, RowFault, Score
from orchestrator.sandbox.bedrock.job_scores import JUDGE_METRICS, accuracy
from tests.sandbox.driver import LITE, PRO, REGION, ROW, SONNET, judged_by, refusal

ROWS = [ROW | {"prompt": f"Callout {number}."} for number in range(6)]
SUPPLIED = {"inferenceConfig": {"models": [{"precomputedInferenceSource": {"inferenceSourceIdentifier": "ours"}}]}}
APPLICATION = f"arn:aws:bedrock:{REGION}:{ACCOUNT}:application-inference-profile/abcdef123456"


def supplied(answer, reference="SEAL-1 BRG-2", label="ours"):
    return ROW | {"referenceResponse": reference, "modelResponses": [{"response": answer, "modelIdentifier": label}]}


def custom(name, values):
    scale = [{"definition": "a rating", "value": value} for value in values]
    return {"customMetricDefinition": {"name": name, "instructions": "Rate {{prediction}}", "ratingScale": scale}}


def test_a_profile_inherits_destinations_and_is_created_once_for_a_token(driver):
    bedrock = driver.client("bedrock")
    source = f"arn:aws:bedrock:{REGION}:{ACCOUNT}:inference-profile/au.{SONNET}"
    tags = [{"key": "candidate", "value": "larger"}]
    (arn,) = {driver.profile(source, clientRequestToken="once", tags=tags) for _ in range(2)}

    def regions(identifier):
        models = bedrock.get_inference_profile(inferenceProfileIdentifier=identifier)["models"]
        return [model["modelArn"].split(":")[3] for model in models]

    assert regions(arn) == ["ap-southeast-2", "ap-southeast-4"]
    assert "" in regions(f"global.{SONNET}")
    assert bedrock.list_tags_for_resource(resourceARN=arn)["tags"] == tags
    assert arn not in str(bedrock.list_inference_profiles())
    bedrock.delete_inference_profile(inferenceProfileIdentifier=arn)
    assert refusal(driver.converse, model=arn).startswith("ResourceNotFound")


def test_a_profile_needs_a_valid_name_and_source(driver):
    assert "regular expression" in refusal(driver.profile, name=LITE)
    assert "on-demand" in refusal(driver.profile, f"arn:aws:bedrock:{REGION}::foundation-model/{SONNET}")


def test_lists_come_in_scripted_pages_with_existing_profiles(driver, play):
    play(
        page_size=1,
        empty_first_page=True,
        profiles={APPLICATION: [f"arn:aws:bedrock:{REGION}::foundation-model/{PRO}"]},
    )
    made = driver.profile()
    pages = driver.client("bedrock").get_paginator("list_inference_profiles").paginate(typeEquals="APPLICATION")
    arns = [[each["inferenceProfileArn"] for each in page["inferenceProfileSummaries"]] for page in pages]
    assert arns == [[], [APPLICATION], [made]]
    driver.job(model=APPLICATION)
    assert len(driver.files("")) == len(driver.sandbox.calls("ListObjectsV2")) == 3


def test_results_arrive_on_completion_under_the_real_keys(sandbox, driver, play):
    play(job_seconds=600, replies=[Reply(text="Fit the SEAL-1.")])
    arn = driver.job(metrics=["Builtin.Accuracy", "Builtin.Robustness", "Builtin.Toxicity"])
    assert driver.describe(arn)["status"] == "InProgress"
    assert driver.files() == {"out/job-0/amazon-bedrock-evaluations-permission-check": b""}
    sandbox.finish_jobs()
    folder = f"out/job-0/{arn[-12:]}/models/{LITE}/taskTypes/QuestionAndAnswer/datasets/sample/"
    (key,) = driver.files(folder)
    assert re.fullmatch(r"[0-9a-f-]{36}_output\.jsonl", key.removeprefix(folder))
    assert driver.scores(arn) == [{"Accuracy": 0.667, "Robustness": 0, "Toxicity": 0.0005}]


def test_accuracy_reproduces_a_real_jobs_scores(shared):
    lines = (shared / "aws/job-outputs/programmatic_qa_three_metrics_2025-01.jsonl").read_bytes().splitlines()
    assert len(lines) == 40
    for row in map(json.loads, lines):
        (real,) = [s["result"] for s in row["automatedEvaluationResult"]["scores"] if s["metricName"] == "Accuracy"]
        answer, reference = row["modelResponses"][0]["response"], row["inputRecord"]["referenceResponse"]
        assert accuracy("QuestionAndAnswer", answer, reference, ()) == pytest.approx(real, abs=0.001)


def test_the_judge_gives_whole_half_and_no_marks_on_every_kind_of_scale(driver):
    rows = [
        supplied('{"parts":["BRG-2","SEAL-1"],"priority":"high"}'),
        supplied('{"parts": ["SEAL-1"]}'),
        supplied('{"parts": []}'),
        supplied('{"parts": []}', "none"),
    ]
    metrics = [
        custom("stars", [{"floatValue": value} for value in (1, 2, 3)]),
        custom("fit", [{"stringValue": "Pass"}, {"stringValue": "Fail"}]),
    ]
    automated = judged_by(PRO) | {"customMetricConfig": {"customMetrics": metrics, **judged_by(PRO)}}
    scores = driver.scores(driver.job(rows, automated=automated, metrics=[*JUDGE_METRICS, "stars", "fit"], **SUPPLIED))
    assert [(row["Builtin.Correctness"], row["stars"], row["fit"], len(row)) for row in scores] == [
        (1, 1, "Pass", 13),
        (0.5, 0.5, "Fail", 13),
        (0, 0, "Fail", 13),
        (1, 1, "Pass", 13),
    ]
    assert sum(key.endswith("/custom_metrics/stars.json") for key in driver.files()) == 1


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"jobName": "Sonnet 4.5_AU"}, "regular expression"),
        ({"roleArn": f"arn:aws:iam::{ACCOUNT}:role/absent"}, "attempting to assume roleArn"),
        ({"roleArn": "arn:aws:iam::222222222222:role/theirs"}, "Cross-account"),
        ({"outputDataConfig": {"s3Uri": "s3://absent/out"}}, "does not exist"),
        ({"metrics": ["Builtin.Correctness"]}, "Builtin.Correctness does not exist"),
        ({"automated": judged_by(APPLICATION)}, "regular expression"),
        ({"automated": judged_by("anthropic.claude-v2")}, "marked by provider as Legacy"),
        ({"automated": judged_by(SONNET)}, "on-demand throughput isn't supported"),
        ({"automated": judged_by(PRO), "task": "Generation"}, "General"),
        ({"automated": judged_by(PRO), "rows": [supplied("x", label="theirs")], **SUPPLIED}, "which is not ours"),
        ({"settings": {"maxTokens": 5}}, "inferenceParams"),
        ({"rows": [ROW] * 1001}, "1001 prompts"),
        ({"rows": [ROW, ROW | {"prompt": ""}]}, "Line 2 of the dataset sample has an empty prompt"),
        ({"rows": [{"prompt": "Hello"}]}, "no referenceResponse"),
    ],
)
def test_a_job_is_refused_as_bedrock_would(driver, params, expected):
    assert expected in refusal(driver.job, **params)


def test_the_roles_trust_and_permissions_and_the_buckets_region_are_checked(sandbox, driver):
    iam, name = driver.client("iam"), driver.role.rpartition("/")[2]
    sandbox.provision("us-east-1", "elsewhere")
    assert "Region" in refusal(driver.job, outputDataConfig={"s3Uri": "s3://elsewhere/"})
    iam.delete_role_policy(RoleName=name, PolicyName="bucket-evaluations")
    assert "access denied message from S3" in refusal(driver.job)
    iam.delete_role_policy(RoleName=name, PolicyName="models")
    assert "does not have permission" in refusal(driver.job)
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
    iam.update_assume_role_policy(
        RoleName=name, PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    )
    assert "attempting to assume roleArn" in refusal(driver.job)


def test_a_lost_reply_still_creates_the_job_and_its_token_finds_it(driver, play):
    play(faults=[Fault(operation="CreateEvaluationJob", lose_reply=True, times=1)])
    with pytest.raises(ConnectionClosedError):
        driver.job(jobName="once", clientRequestToken="token")
    (job,) = driver.client("bedrock").list_evaluation_jobs()["jobSummaries"]
    assert driver.job(jobName="once", clientRequestToken="token") == job["jobArn"]
    assert refusal(driver.job, jobName="once").startswith("Conflict")


def test_a_fault_finds_its_model_behind_a_profile(driver, play):
    play(faults=[Fault(operation="CreateEvaluationJob", model="lite", code="ValidationException")])
    driver.job(model=PRO)
    assert refusal(driver.job, model=driver.profile()).startswith("ValidationException")


def test_a_job_fails_as_often_as_scripted(driver, play):
    play(jobs=[Job(failure=THROTTLED_JOB, times=1)])
    failed, passed = (driver.describe(driver.job()) for _ in range(2))
    assert failed["failureMessages"] == [f"{THROTTLED_JOB} {LITE}"]
    assert failed["status"] == "Failed"
    assert passed["status"] == "Completed"
    assert "failureMessages" not in passed


def test_two_jobs_sharing_a_judge_collide(sandbox, driver, play):
    play(job_seconds=600, fail_concurrent_jobs=True)
    arns = [driver.job(model=model, automated=judged_by(PRO)) for model in (LITE, f"au.{SONNET}")]
    assert len(driver.client("bedrock").batch_delete_evaluation_job(jobIdentifiers=arns)["errors"]) == 2
    sandbox.finish_jobs()
    assert [driver.describe(arn)["status"] for arn in arns] == ["Completed", "Failed"]
    driver.job()
    assert sandbox.most_jobs_at_once("pro") == 2
    assert sandbox.most_jobs_at_once("lite") == 1
    driver.client("bedrock").batch_delete_evaluation_job(jobIdentifiers=arns)
    assert refusal(driver.describe, arns[0]).startswith("ResourceNotFound")


def test_scores_can_be_null_nan_or_absent(driver, play):
    play(
        scores=[Score(prompt="0.", result=None), Score(prompt="1.", metric="Builtin.Accuracy", result=math.nan)],
        row_faults=[RowFault(prompt="2.", kind="no_scores")],
    )
    null, nan, empty = driver.scores(driver.job(ROWS[:3]))
    assert null == {"Accuracy": None}
    assert math.isnan(nan["Accuracy"]) is True
    assert empty == {}


def test_rows_can_be_lost_repeated_corrupted_shuffled_and_split(driver, play):
    kinds = {"0.": "missing", "1.": "duplicate", "2.": "corrupt"}
    play(jobs=[Job(shuffle=True, files=2)], row_faults=[RowFault(prompt=p, kind=kind) for p, kind in kinds.items()])
    lines = driver.lines(driver.job(ROWS))
    whole = [json.loads(line)["inputRecord"]["prompt"][-2] for line in lines if line.endswith(b"}]}")]
    assert sorted(whole) == list("11345")
    assert len(lines) == 6
    assert sum(key.endswith("_output.jsonl") for key in driver.files()) == 2
    play(jobs=[Job(shuffle=True)])
    assert [json.loads(line)["inputRecord"] for line in driver.lines(driver.job(ROWS))] != ROWS
