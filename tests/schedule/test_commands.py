"""`schedule create`, `update`, `show`, `publish` and `remove`."""

import json
import logging
import sys
from datetime import UTC, datetime, timedelta

import pytest
from botocore.validate import validate_parameters

from orchestrator.schedule import blueprint
from tests.project import BUCKET, REGION

NAME = "bedrock-eval-trial"


def keys(aws, prefix):
    listed = aws.session(REGION).client("s3").list_objects_v2(Bucket=BUCKET, Prefix=f"bedrock-eval/trial/{prefix}")
    return [item["Key"] for item in listed.get("Contents", [])]


def test_a_dry_run_prints_a_valid_job_and_touches_neither_aws_nor_logging(sdk, scheduled, aws):
    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)
    aws.requests.clear()

    definition = scheduled.cli("schedule", "create", "--dry-run").json

    assert aws.requests == []
    assert root.level == level
    assert root.handlers == handlers
    assert "sagemaker" not in sys.modules
    job = {**definition["Steps"][0]["Arguments"], "ProcessingJobName": "pipelines-1"}
    job["ProcessingOutputConfig"]["Outputs"][0]["S3Output"]["S3Uri"] = "s3://joined/at-run-time"
    model = aws.session(REGION).client("sagemaker").meta.service_model
    validate_parameters(job, model.operation_model("CreateProcessingJob").input_shape)
    longest = model.shape_for("ContainerEntrypointString").metadata["max"]
    assert all(len(word) <= longest for word in job["AppSpecification"]["ContainerEntrypoint"])
    assert job["AppSpecification"]["ImageUri"].endswith(
        f"{REGION}.amazonaws.com/sagemaker-scikit-learn:1.4-2-py312-cpu-py3"
    )


def test_a_schedule_is_created_updated_shown_and_removed(sdk, scheduled, aws):
    sagemaker, scheduler = (aws.session(REGION).client(name) for name in ("sagemaker", "scheduler"))
    assert scheduled.cli("schedule", "update").code == scheduled.cli("schedule", "show").code == 2

    assert scheduled.cli("schedule", "create").code == 0
    arn, made = sagemaker.describe_pipeline(PipelineName=NAME)["PipelineArn"], scheduler.get_schedule(Name=NAME)
    tags = {tag["Key"]: tag["Value"] for tag in sagemaker.list_tags(ResourceArn=arn)["Tags"]}
    assert tags == {"team": "field-service", "bedrock-eval:evaluation": "trial"}
    assert made["ScheduleExpression"] == "rate(7 days)"
    assert made["State"] == "ENABLED"
    assert made["Target"]["Arn"] == arn
    assert made["Target"]["RoleArn"].endswith("role/trigger")
    assert "schedule update" in scheduled.cli("schedule", "create").err

    kept = {key: made[key] for key in ("Name", "ScheduleExpression", "Target", "FlexibleTimeWindow")}
    scheduler.update_schedule(**kept, State="DISABLED")
    scheduled.configure(schedule__when="cron(0 6 ? * MON *)", schedule__timezone="Australia/Perth")
    assert "cron(0 6 ? * MON *), Australia/Perth, PAUSED" in scheduled.cli("schedule", "update").out
    sagemaker.start_pipeline_execution(PipelineName=NAME)
    assert [found["status"] for found in scheduled.cli("schedule", "show", "--json").json["executions"]] == [
        "Succeeded"
    ]

    assert arn in scheduled.cli("schedule", "remove", "--dry-run").out
    assert len(keys(aws, "schedule/")) == 4
    assert arn in scheduled.cli("schedule", "remove").out
    assert sagemaker.list_pipelines()["PipelineSummaries"] == []
    assert scheduler.list_schedules()["Schedules"] == []
    assert keys(aws, "schedule/") == []
    assert bool(keys(aws, "state/")) is True
    assert "nothing to remove" in scheduled.cli("schedule", "remove").out


def test_a_rate_first_fires_after_one_period_and_an_update_keeps_its_rhythm(sdk, scheduled, aws):
    scheduler, week = aws.session(REGION).client("scheduler"), timedelta(days=7)
    before = datetime.now(UTC).replace(microsecond=0)

    created = scheduled.cli("schedule", "create")
    made = scheduler.get_schedule(Name=NAME)
    assert before + week <= made["StartDate"] <= datetime.now(UTC) + week
    assert f"Next execution: {made['StartDate']:%Y-%m-%d %H:%M}" in created.out

    kept = {key: made[key] for key in ("Name", "ScheduleExpression", "Target", "FlexibleTimeWindow")}
    scheduler.update_schedule(**kept, State="ENABLED", StartDate=before - timedelta(days=10))
    scheduled.cli("schedule", "update")
    assert scheduler.get_schedule(Name=NAME)["StartDate"] == before + timedelta(days=4)

    scheduled.configure(schedule__when="cron(0 6 ? * MON *)")
    assert "Next execution" not in scheduled.cli("schedule", "update").out
    assert "StartDate" not in scheduler.get_schedule(Name=NAME)


def test_someone_elses_pipeline_of_the_same_name_is_left_alone(scheduled, aws):
    role = scheduled.settings["schedule"]["role_arn"]
    sagemaker = aws.session(REGION).client("sagemaker")
    sagemaker.create_pipeline(PipelineName=NAME, PipelineDefinition=json.dumps({"Steps": []}), RoleArn=role)

    for command in ("create", "update", "remove"):
        assert "not made by bedrock-eval" in scheduled.cli("schedule", command).err
    assert not aws.calls("UpdatePipeline", "DeletePipeline")


def test_without_the_extra_the_message_names_it(scheduled, aws, monkeypatch):
    monkeypatch.setattr(blueprint, "find_spec", lambda _: None)

    refused = scheduled.cli("schedule", "create")

    assert refused.code == 2
    assert "[sagemaker]" in refused.err
    assert keys(aws, "schedule/") == []


def test_publish_lists_its_files_and_refuses_a_criterion_that_is_not_the_signed_one(scheduled, aws):
    listed = scheduled.cli("schedule", "publish", "--dry-run").out
    assert all(name in listed for name in ("evaluation.yaml", "../system.j2", "parts.csv", "sample.json"))
    assert "history.csv" not in listed
    scheduled.configure(criterion__checks=[{"metric": "match", "at_least": 0.5}])

    refused = scheduled.cli("schedule", "publish")

    assert refused.code == 2
    assert "has changed since" in refused.err
    assert keys(aws, "schedule/") == []


def test_publish_refuses_an_account_in_which_every_execution_would_be_blocked(scheduled, aws):
    scheduled.configure(aws__allowed_regions=[REGION])

    refused = scheduled.cli("schedule", "publish")

    assert refused.code == 2
    assert "may be served in ap-southeast-4" in refused.err
    assert keys(aws, "schedule/") == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"schedule": None}, "no `schedule` block"),
        ({"aws__state": "local"}, "state: s3"),
        ({"schedule__trigger_role_arn": None}, "trigger_role_arn"),
        ({"schedule__when": "cron(0 6 * * 1)"}, "six fields"),
        ({"schedule__when": "cron(0 6 * * MON *)"}, "six fields"),
        ({"schedule__when": "rate(1 week)"}, "minutes, hours or days"),
        ({"schedule__topic_arn": "verdicts"}, "topic_arn"),
        (
            {"schedule__topic_arn": "arn:aws:sns:us-east-1:000000000000:verdicts", "aws__allowed_regions": [REGION]},
            "us-east-1, outside aws.allowed_regions",
        ),
    ],
)
def test_settings_that_no_pipeline_could_run_with_are_refused(project, change, words):
    role = "arn:aws:iam::000000000000:role/any"
    project.configure(aws__state="s3", schedule={"role_arn": role, "trigger_role_arn": role})
    project.configure(**change)

    refused = project.cli("schedule", "create", "--dry-run")

    assert refused.code == 2, refused.err
    assert words in refused.err, refused.err


def test_a_candidate_that_the_pipeline_could_not_run_is_refused(scheduled, aws):
    scheduled.configure(candidates={"app": {"answers": {"column": "text"}}})

    refused = scheduled.cli("schedule", "publish")

    assert refused.code == 2
    assert "candidates.app has answers that exist" in refused.err
