"""What the product assumes of AWS and nobody has seen it do, checked on one small evaluation.

With `pytest --live` it runs on your account, as an administrator, in about twenty minutes and for a few cents.
It deploys a stack, works as a role that has only the printed policy, and removes both. Otherwise it runs in the
sandbox, which shows only that the checks themselves work.
"""

import csv
import json
import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import boto3
import pytest
import tenacity
from botocore.exceptions import ClientError
from ruamel.yaml import YAML

from orchestrator.api import Evaluation
from orchestrator.aws.bedrock.evaluation_jobs import create_job, find_job, job_request, region_has_jobs, stop_job
from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.profiles import ANYWHERE, get_profile, listed_profiles, tags_of
from orchestrator.aws.bedrock.quotas import Quotas
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.metering.cost_explorer import spend_by_candidate
from orchestrator.aws.storage import Storage
from orchestrator.sandbox import Reply, Sandbox, Script
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.jobs.programmatic_job import ProgrammaticJob
from tests.project import BUCKET, REGION

NAME = "live-check"
ROWS = 10
SCALE = ["Wrong", "Near", "Right"]


@dataclass
class Account:
    live: bool
    evaluation: Evaluation
    aws: Aws
    run: Run

    def eventually(self, ask, ready):
        """AWS's metering runs minutes behind."""
        return tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda answer: not ready(answer)),
            stop=tenacity.stop_after_delay(600 * self.live),
            wait=tenacity.wait_fixed(60),
            retry_error_callback=lambda state: state.outcome.result(),
        )(ask)


def write_evaluation(root, *, live):
    """Ten rows for Nova Lite, with texts that JSON and AWS might each escape in their own way."""
    rows = [(f'<{n}> The seal of pump "{n}" leaks, it\'s café-brown & hot', "a (b)", "SEAL") for n in range(ROWS)]
    with (root / "history.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "category", "truth"), *rows])
    Evaluation.init(root, history=root / "history.csv", category="category", region=None if live else REGION)
    path, judge_path = root / "evaluation.yaml", root / "judge_configs" / "judge.yaml"
    settings, judge = (YAML(typ="safe").load(file) for file in (path, judge_path))
    del settings["candidates"]["larger"]
    settings["name"], settings["aws"]["state"] = NAME, "s3"
    settings["jobs"]["poll_seconds"] = 30 if live else 0.01
    custom = {"name": "Closeness", "scale": SCALE, "instructions": "Rate it against {{ground_truth}}: {{prediction}}"}
    path.write_text(json.dumps(settings))
    judge_path.write_text(json.dumps(judge | {"custom_metrics": [custom], "answers": "harness"}))
    return path


def printed_policy_session(setup, *, live, undo):
    """A session of a role that has only the printed policy. New roles and policies take a while to work everywhere."""
    iam, name = boto3.client("iam", setup.region), f"bedrock-eval-{NAME}-caller"
    trust = {"Effect": "Allow", "Principal": {"AWS": setup.account}, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=document)["Role"]["Arn"]
    undo.callback(iam.delete_role, RoleName=name)
    iam.put_role_policy(RoleName=name, PolicyName="printed", PolicyDocument=json.dumps(setup.caller_policy))
    undo.callback(iam.delete_role_policy, RoleName=name, PolicyName="printed")
    time.sleep(120 * live)
    keys = boto3.client("sts", setup.region).assume_role(RoleArn=arn, RoleSessionName=NAME)["Credentials"]
    return boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])


@pytest.fixture(scope="module", params=["sandbox", pytest.param("aws", marks=pytest.mark.live)])
def account(request, tmp_path_factory):
    live, root = request.param == "aws", tmp_path_factory.mktemp("live")
    with ExitStack() as undo:
        if not live:
            script = Script(
                delay=0, job_seconds=0, unknown_models=["nobody"], replies=[Reply(text='{"answer": "SEAL"}')]
            )
            sandbox = undo.enter_context(Sandbox(root / "aws", script=script))
            undo.enter_context(pytest.MonkeyPatch.context()).setenv("AWS_ENDPOINT_URL", sandbox.url)
            sandbox.provision(REGION, BUCKET)
            logging = {"s3Config": {"bucketName": BUCKET}}
            boto3.client("bedrock", REGION).put_model_invocation_logging_configuration(loggingConfig=logging)
        administrator = Evaluation(write_evaluation(root, live=live))
        undo.callback(remove_everything, administrator)
        setup = administrator.setup(consent=lambda _: True)
        session = printed_policy_session(setup, live=live, undo=undo)
        evaluation = Evaluation(administrator.path, session=session)
        evaluation.run(explore=True)
        yield Account(live, evaluation, Aws(session, setup.region), evaluation.folder().load())


def remove_everything(administrator):
    assert administrator.cleanup(state=True, stop_jobs=True, consent=lambda _: True).failures == ()


def test_the_printed_policy_and_the_stacks_role_are_enough_for_calls_and_both_kinds_of_job(account):
    assert account.run.failures == {}
    assert sorted((job.kind, job.status) for job in account.run.jobs) == [
        ("judge", "Completed"),
        ("programmatic", "Completed"),
    ]


def test_doctor_can_make_each_check_and_finds_the_quota_by_its_name(account):
    found = {each.subject: each for each in account.evaluation.doctor()}
    for subject in ("evaluation jobs", "role", "bucket", "judge", "candidate cheaper", "candidate cheaper, quota"):
        assert found[subject].state == "ok", found[subject].message


def test_the_region_lists_the_candidate_and_the_judge_that_have_just_run(account):
    config = account.run.config
    usable = {each.id for each in Models(account.aws).usable()}
    assert {config.candidate("cheaper").settings.model, config.judge.model} <= usable


def test_a_legacy_model_comes_with_its_last_dates(account):
    listed = account.aws.bedrock.list_foundation_models()["modelSummaries"]
    legacy = [each["modelId"] for each in listed if each.get("modelLifecycle", {}).get("status") == "LEGACY"]
    if not legacy:
        pytest.skip("this Region lists no Legacy model")
    assert any(Models(account.aws).foundation(model).retirement.end_of_life for model in legacy)


def test_a_region_without_evaluation_jobs_says_so_when_they_are_listed(account):
    unlisted = ("us-west-1", "ap-southeast-1", "ap-northeast-2", "eu-north-1")
    answers = [region_has_jobs(Aws(account.aws.session, region)) for region in unlisted]
    if all(answers) and account.live:
        pytest.skip("each of these Regions lists jobs: create one there to see whether it has them")
    assert False in answers


def test_the_first_use_form_and_the_retention_mode_can_be_read(account):
    models = Models(account.aws)
    assert models.retention_mode() in ("default", "none", "aws_review", "provider_data_share", "inherit")
    if not models.has_first_use_form:
        pytest.skip("AWS said that the form is missing, which is right only if nobody has submitted it")


def test_a_model_that_has_just_answered_has_no_quota_of_zero(account):
    models = Models(account.aws)
    route = models.route(account.run.config.candidate("cheaper").settings.model)
    assert Quotas(account.aws, models).zero(route) is None


def test_an_unknown_model_is_told_from_a_refusal(account):
    with pytest.raises(AwsError, match=r"ResourceNotFoundException|ValidationException"):
        Models(account.aws).route("au.nobody.nothing-v1:0")


def test_every_row_is_found_in_each_jobs_output_by_its_text_and_is_scored(account):
    scored = {metric: len(found.values(metric)) for found in account.run.evidence for metric in found.scores}
    for metric in ("programmatic.Accuracy", "judge.Correctness", "judge.Closeness"):
        assert scored[metric] == ROWS, metric


def test_an_even_scale_from_0_to_1_comes_back_as_it_was_sent(account):
    (judged,) = (found for found in account.run.evidence if found.source == "judge")
    assert set(judged.values("judge.Closeness").values()) <= {0, 0.5, 1}


def test_creating_a_job_again_gives_the_first_and_stopping_a_finished_one_is_refused(account):
    run, aws = account.run, account.aws
    job = next(job for job in run.jobs if job.kind == "programmatic")
    sent = aws.bedrock.get_evaluation_job(jobIdentifier=job.arn)["evaluationConfig"]["automated"]
    request = job_request(
        run.config,
        job,
        candidate=run.config.candidate("cheaper"),
        profile_arn=run.targets["cheaper"].profile_arn,
        evaluation_config=ProgrammaticJob().evaluation_config(run.config, sent["datasetMetricConfigs"][0]["dataset"]),
    )
    assert create_job(aws, request) == find_job(aws, job.name) == job.arn
    with pytest.raises(ClientError, match=r"ConflictException|ValidationException"):
        aws.client("bedrock").stop_evaluation_job(jobIdentifier=job.arn)
    assert stop_job(aws, job.arn).status == "Completed"


def test_a_profile_keeps_its_tags_and_its_sources_destinations(account):
    run, aws = account.run, account.aws
    arn, source = run.targets["cheaper"].profile_arn, run.config.candidate("cheaper").settings.model
    assert get_profile(aws, arn).destinations == Models(aws).route(source).destinations
    assert tags_of(aws, arn) == {"bedrock-eval:evaluation": NAME, "bedrock-eval:candidate": "cheaper"}


def test_a_global_profile_shows_as_served_anywhere(account):
    listed = listed_profiles(account.aws, "SYSTEM_DEFINED")
    ids = [each["inferenceProfileId"] for each in listed if each["inferenceProfileId"].startswith("global.")]
    if not ids:
        pytest.skip("this Region has no global profile")
    assert ANYWHERE in get_profile(account.aws, ids[0]).destinations


def test_a_stream_ends_with_its_usage_and_has_a_first_token_and_a_request_id(account):
    answered = [attempt for attempt in account.run.attempts["cheaper"] if not attempt.fault]
    assert len(answered) == ROWS
    assert all(attempt.usage.output and attempt.first_token and attempt.request_id for attempt in answered)


def test_a_conditional_write_loses_to_an_earlier_one(account):
    storage = Storage.of(account.aws, account.run.config)
    key = f"{storage.prefix}jobs/conditional"
    assert storage.replace(key, b"first", etag=None)
    assert storage.replace(key, b"second", etag=None) is None


def test_cloudwatch_counts_the_harness_and_the_job_under_the_profile(account):
    def invocations(usage):
        return next(line.aws for line in usage.cloudwatch.profiles[0].lines if line.metric == "Invocations")

    usage = account.eventually(account.evaluation.usage, lambda found: (invocations(found) or 0) >= 2 * ROWS)
    assert invocations(usage) == 2 * ROWS
    assert usage.discrepancies == ()


def test_the_invocation_log_holds_each_call_under_its_run_and_category(account):
    if any("is off" in note for note in account.evaluation.usage().logs.notes):
        pytest.skip("invocation logging is off, and this test does not turn it on")
    logs = account.eventually(
        lambda: account.evaluation.usage().logs, lambda found: sum(line.logged for line in found.lines) >= ROWS
    )
    assert [(line.candidate, line.category, line.logged) for line in logs.lines] == [("cheaper", "a (b)", ROWS)]
    assert logs.discrepancies == ()


def test_the_bill_is_grouped_by_the_candidates_tag(account):
    today = datetime.now(UTC).date()
    spend = spend_by_candidate(account.aws, NAME, today - timedelta(days=14), today)
    if account.live and not spend:
        pytest.skip("activate the cost allocation tags tomorrow, run this then, and once more a day later")
    assert spend["cheaper"] > 0
