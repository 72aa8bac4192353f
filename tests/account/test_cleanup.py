"""`cleanup` removes what the evaluation created, and only that."""

import json

import pytest
from botocore.stub import Stubber

from orchestrator.api import Evaluation
from orchestrator.aws.connection import Aws
from orchestrator.aws.stacks import deploy_stack
from orchestrator.common.errors import EvaluationError
from orchestrator.sandbox import Fault
from tests.account.helpers import EVERYTHING, PAGING, client, denied, model_arn
from tests.project import BUCKET, CHEAPER, PROGRAMMATIC, REGION, ROLE, script


def profiles():
    found = client("bedrock").get_paginator("list_inference_profiles").paginate(typeEquals="APPLICATION")
    return {
        each["inferenceProfileName"]: each["inferenceProfileArn"] for each in found.search("inferenceProfileSummaries")
    }


def jobs():
    return list(client("bedrock").get_paginator("list_evaluation_jobs").paginate().search("jobSummaries[].jobName"))


def keys(bucket=BUCKET):
    return list(client("s3").get_paginator("list_objects_v2").paginate(Bucket=bucket).search("Contents[].Key || `[]`"))


def test_with_nothing_made_there_is_nothing_to_remove(project, aws):
    aws.script = script(empty_first_page=True)
    outcome = project.cli("cleanup", "--yes")
    assert outcome.code == 0
    assert outcome.out == f"There is nothing to remove from SANDBOX account 000000000000, {REGION}.\n"


def test_it_lists_and_with_consent_removes_only_its_own(project, aws):
    aws.script = script()
    project.configure(name="trial-two", jobs=PROGRAMMATIC)
    project.run("--explore")
    source = {"copyFrom": model_arn(REGION, CHEAPER)}
    client("bedrock").create_inference_profile(inferenceProfileName="trial-larger-by-hand", modelSource=source)
    client("s3").put_object(Bucket=BUCKET, Key="bedrock-eval/trial/notes.txt", Body=b"mine")
    other_profiles, other_jobs, other_keys = profiles(), jobs(), keys()
    project.configure(name="trial", **EVERYTHING)
    project.run("--explore")
    aws.script = script(**PAGING)
    listing = project.cli("cleanup", "--json").json
    assert [item["kind"] for item in listing["items"]] == ["job"] * 4 + ["profile"] * 2 + ["files"]
    assert not aws.calls("BatchDeleteEvaluationJob", "DeleteInferenceProfile", "DeleteObjects")
    assert "Removed 7 of 7." in project.cli("cleanup", "--yes").out
    aws.script = script()
    assert profiles() == other_profiles
    assert jobs() == other_jobs
    assert keys() == other_keys
    assert project.cli("report").code == 0


def test_a_profile_that_the_configuration_names_is_kept_though_a_run_made_it(project, aws):
    aws.script = script()
    project.run("--explore")
    (arn,) = profiles().values()
    project.configure(candidates={"larger": {"model": arn}})
    assert "since the configuration names it" in project.cli("cleanup", "--yes").out
    assert list(profiles().values()) == [arn]


def test_jobs_that_a_run_waits_for_stop_everything_unless_given_up(project, aws):
    aws.script = script(job_seconds=600)
    project.configure(harness=None, **EVERYTHING)
    project.run("--explore", "--detach")
    earlier_profiles, earlier_jobs, earlier_keys = profiles(), jobs(), keys()
    refused = project.cli("cleanup", "--yes")
    assert refused.code == 1
    assert "is running" in refused.out
    assert "--stop-jobs" in refused.err
    assert profiles() == earlier_profiles
    assert jobs() == earlier_jobs
    assert keys() == earlier_keys
    aws.finish_jobs()
    assert "has yet to fetch its results" in project.cli("cleanup", "--yes").out
    project.run("--explore", "--detach")
    given_up = project.cli("cleanup", "--yes", "--stop-jobs")
    assert given_up.code == 0
    assert "running job: " in given_up.out
    assert profiles() == {}
    assert jobs() == []
    assert keys() == []


def test_stored_state_and_its_bucket_go_only_by_their_own_flag(project, aws):
    aws.script = script()
    project.configure(aws={"region": REGION, "state": "s3"}, jobs=PROGRAMMATIC)
    bucket = project.cli("setup", "--yes", "--json").json["settings"]["aws.bucket"]
    assert project.cli("sign", "--by", "Service manager").code == project.run().code == 0
    assert "--state removes them" in project.cli("cleanup", "--yes").out
    assert {key.split("/")[2] for key in keys(bucket)} == {"state", "lease"}
    assert [role["RoleName"] for role in client("iam").list_roles()["Roles"]] == ["sandbox-evaluation"]
    assert project.cli("cleanup", "--yes", "--state").code == 0
    assert [each["Name"] for each in client("s3").list_buckets()["Buckets"]] == [BUCKET]
    assert (project.root / "signatures" / "trial" / "signature.json").exists()


def test_a_refusal_spares_the_stack_and_names_what_remains(project, aws):
    aws.script = script(faults=[denied("DeleteInferenceProfile")])
    project.cli("setup", "--yes")
    project.run("--explore")
    outcome = project.cli("cleanup", "--yes")
    assert outcome.code == 1
    assert "profile trial-larger-" in outcome.err
    assert not aws.calls("DeleteStack")


def test_what_appears_while_the_question_is_open_stops_the_removal(project, aws):
    aws.script = script()
    project.run("--explore")

    def consent(_):
        project.configure(jobs=PROGRAMMATIC)
        return project.run("--explore")

    with pytest.raises(EvaluationError, match="nothing was removed"):
        Evaluation().cleanup(consent=consent)
    assert profiles()


def test_a_pipeline_and_its_schedule_go_only_if_the_pipeline_bears_the_tag(project, aws):
    name, role = "bedrock-eval-trial", "arn:aws:iam::000000000000:role/sandbox-evaluation"
    sagemaker, scheduler = client("sagemaker"), client("scheduler")
    arn = sagemaker.create_pipeline(PipelineName=name, PipelineDefinition=json.dumps({}), RoleArn=role)["PipelineArn"]
    timing = {"ScheduleExpression": "rate(7 days)", "FlexibleTimeWindow": {"Mode": "OFF"}}
    scheduler.create_schedule(Name=name, Target={"Arn": arn, "RoleArn": role}, **timing)
    assert project.cli("cleanup", "--json").json["items"] == []
    sagemaker.add_tags(ResourceArn=arn, Tags=[{"Key": "bedrock-eval:evaluation", "Value": "trial"}])
    assert "Removed 2 of 2." in project.cli("cleanup", "--yes").out
    assert sagemaker.list_pipelines()["PipelineSummaries"] == scheduler.list_schedules()["Schedules"] == []


def test_a_stack_that_fails_gives_cloudformations_reason():
    aws, when = Aws(None, REGION), {"StackId": "id", "StackName": "s"}
    failed = {
        "ResourceStatus": "CREATE_FAILED",
        "ResourceStatusReason": "already exists",
        "LogicalResourceId": "Bucket",
    }
    with Stubber(aws.client("cloudformation")) as stub:
        stub.add_response("describe_stacks", {"Stacks": []})
        stub.add_response("create_stack", {"StackId": "id"})
        stub.add_response("describe_stacks", {"Stacks": [when | {"StackStatus": "DELETE_COMPLETE", "CreationTime": 0}]})
        stub.add_response("describe_stack_events", {"StackEvents": [], "NextToken": "more"})
        stub.add_response("describe_stack_events", {"StackEvents": [when | failed | {"EventId": "1", "Timestamp": 0}]})
        with pytest.raises(EvaluationError, match="Bucket: already exists"):
            deploy_stack(aws, "s", "{}", {})


@pytest.mark.parametrize("command", ["cleanup --yes --state", "schedule remove"])
def test_files_of_the_users_own_in_folders_of_the_same_names_are_left(project, aws, command):
    mine = [f"bedrock-eval/trial/{name}" for name in ("jobs/2026/a.csv", "lease/a", "schedule/a.csv", "state/wa/a.csv")]
    for key in mine:
        client("s3").put_object(Bucket=BUCKET, Key=key, Body=b"mine")
    assert "nothing to remove" in project.cli(*command.split()).out
    assert keys() == mine


@pytest.mark.parametrize("command", ["cleanup --yes --state", "schedule remove"])
def test_after_a_change_of_region_the_old_regions_files_are_left(project, aws, command):
    """Its jobs and its pipeline may still be using them, and cannot be seen from here."""
    for name in ("jobs/20270101-000000-abcd/input/a.jsonl", "schedule/published/evaluation.zip"):
        client("s3").put_object(Bucket=BUCKET, Key=f"bedrock-eval/trial/{name}", Body=b"in use")
    project.configure(aws__region="us-east-1")
    assert "nothing to remove" in project.cli(*command.split()).out
    assert len(keys()) == 2


@pytest.mark.parametrize("command", ["cleanup --yes", "schedule remove"])
def test_a_schedule_that_starts_another_regions_pipeline_is_left(project, aws, command):
    name, timing = "bedrock-eval-trial", {"ScheduleExpression": "rate(7 days)", "FlexibleTimeWindow": {"Mode": "OFF"}}
    target = {"Arn": f"arn:aws:sagemaker:us-east-1:000000000000:pipeline/{name}", "RoleArn": ROLE}
    client("scheduler").create_schedule(Name=name, Target=target, **timing)
    project.cli(*command.split())
    assert aws.calls("GetSchedule")
    assert not aws.calls("DeleteSchedule")


def test_a_bucket_that_cannot_be_looked_at_or_is_elsewhere_is_named_and_the_rest_goes(project, aws):
    aws.script = script()
    project.configure(aws__state="s3")
    project.run("--explore")
    aws.script = script(faults=[Fault(operation="HeadBucket", code="BadRequest", status=400)])
    outcome = project.cli("cleanup", "--yes")
    assert outcome.code == 0
    assert "files: not checked" in outcome.out
    assert profiles() == {}
    aws.script = script()
    project.configure(aws__region="us-east-1")
    assert f"which is in {REGION}" in project.cli("cleanup", "--yes", "--state").out
