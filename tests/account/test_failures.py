"""Each way in which evaluation jobs are reported to fail ends in AWS's own words and a fix."""

import json
from datetime import timedelta

import pytest

from orchestrator.sandbox import THROTTLED_JOB, Fault, Job
from orchestrator.sources.jobs import job_waits
from tests.account.helpers import client, denied, make_role, model_arn, trusting
from tests.project import CHEAPER, JUDGED, LARGER, PROGRAMMATIC, REGION, script


@pytest.fixture(autouse=True)
def _no_wait_for_the_role(monkeypatch):
    monkeypatch.setattr(job_waits, "ROLE_WORKS_WITHIN", timedelta())


def reason(project, **blocks):
    project.sign(**{"harness": None, "jobs": PROGRAMMATIC, **blocks})
    outcome = project.run()
    assert outcome.code == 1, outcome.err
    assert outcome.json["candidates"]["larger"]["verdict"] == "NOT-EVALUATED"
    return outcome.json["candidates"]["larger"]["reason"]


def role_allowed(action):
    arn = make_role("partial", trusting())
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]}
    client("iam").put_role_policy(RoleName="partial", PolicyName="some", PolicyDocument=json.dumps(policy))
    return arn


def refusal(message, code="ValidationException"):
    return {"faults": [Fault(operation="CreateEvaluationJob", code=code, message=message)]}


def test_a_role_that_cannot_be_assumed_nor_read_by_the_caller(project, aws):
    role = make_role("wary", trusting("lambda.amazonaws.com"))
    aws.script = script(faults=[denied("GetRole")])
    found = reason(project, aws__role_arn=role)
    assert "attempting to assume roleArn" in found
    assert "trust policy must name bedrock.amazonaws.com" in found


@pytest.mark.parametrize(
    ("allowed", "words", "fix"),
    [
        ("s3:*", "does not have permission", "invoke this model in every destination Region"),
        ("bedrock:*", "access denied message from S3", "read and write the bucket"),
    ],
)
def test_a_role_that_lacks_the_model_or_the_bucket(project, aws, allowed, words, fix):
    found = reason(project, aws__role_arn=role_allowed(allowed))
    assert words in found
    assert fix in found


@pytest.mark.parametrize(
    ("scripted", "words", "fix"),
    [
        (
            refusal(f"User is not authorized to use {model_arn(REGION, CHEAPER)}", "AccessDeniedException"),
            "foundation-model/",
            "the policy that `bedrock-eval setup` prints",
        ),
        (refusal("Member must have length less than or equal to 100"), "length less than", "Shorten each rating"),
        (refusal("The metric Builtin.Correctness does not exist"), "does not exist", "belong in the judge's file"),
        ({"legacy_models": ["nova-pro"]}, "marked by provider as Legacy", "Choose a current one"),
        ({"unentitled_models": ["sonnet"]}, "not available for this account", "Ask AWS for access"),
        ({"jobs": [Job(failure=THROTTLED_JOB)]}, THROTTLED_JOB, "Raise the model's quota"),
        ({"jobs": [Job(failure="on-demand throughput isn't supported")]}, "on-demand", "system inference profile"),
    ],
)
def test_a_job_that_is_refused_or_fails(project, aws, scripted, words, fix):
    aws.script = script(**scripted)
    found = reason(project, jobs=JUDGED)
    assert words in found
    assert fix in found


def test_a_model_that_needs_a_system_profile(project, aws):
    found = reason(project, candidates={"larger": {"model": LARGER.removeprefix("au.")}})
    assert "on-demand throughput isn't supported" in found
    assert "Name a system inference profile" in found


def test_a_long_rating_and_a_judge_metric_without_a_judge_never_reach_aws(project, aws):
    metric = {"name": "Long", "instructions": "{{prediction}}", "scale": ["bad", "x" * 101]}
    project.write("judge.yaml", {"model": CHEAPER, "custom_metrics": [metric]})
    misplaced = {"programmatic": {"metrics": ["Builtin.Correctness"]}}
    for jobs, words in ((JUDGED, "100"), (misplaced, "Builtin.Correctness")):
        project.configure(jobs=jobs)
        outcome = project.run("--explore")
        assert outcome.code == 2
        assert words in outcome.err
    assert not aws.requests
