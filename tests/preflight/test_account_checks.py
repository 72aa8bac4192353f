"""What stops a run before it sends anything, what does not, and what `doctor` adds."""

import pytest

from orchestrator.sandbox import Fault, Guardrail, Quota
from tests.account.helpers import (
    AUSTRALIA,
    EVERYTHING,
    OWN_PROFILE,
    PAGING,
    SENDING,
    client,
    denied,
    make_bucket,
    make_role,
    model_arn,
    trusting,
)
from tests.project import BOTH, BUCKET, CHEAPER, LARGER, PROGRAMMATIC, REGION, script

SONNET = LARGER.removeprefix("au.")


def blocked(project, aws, **blocks):
    project.configure(**blocks)
    aws.requests.clear()
    outcome = project.run("--explore")
    assert outcome.code == 2, outcome.err
    assert not aws.calls(*SENDING)
    return outcome.err


def judged_by(project, model):
    project.write("judge.yaml", {"model": model, "metrics": ["Builtin.Correctness"]})


def diagnosis(project, subject, code=0):
    outcome = project.cli("doctor", "--json")
    assert outcome.code == code, outcome.out + outcome.err
    return [(each["state"], each["message"]) for each in outcome.json if each["subject"] == subject][-1]


def test_a_harness_only_run_asks_nothing_of_iam_or_s3(project, aws):
    aws.script = script()
    assert project.run("--explore").code == 5
    assert {request.service for request in aws.requests}.isdisjoint({"iam", "s3"})


def test_the_checks_of_a_full_run_take_one_call_each(project, aws):
    aws.script = script()
    project.configure(**EVERYTHING, aws__allowed_regions=AUSTRALIA)
    project.run("--explore")
    operations = [request.operation for request in aws.requests]
    before = operations[: operations.index("ListInferenceProfiles")]
    assert list(dict.fromkeys(before)) == [
        *("GetCallerIdentity", "ListEvaluationJobs", "GetRole", "HeadBucket", "GetFoundationModel"),
        *("ListServiceQuotas", "GetInferenceProfile"),
    ]
    assert len([name for name in before if name != "ListServiceQuotas"]) == 6
    assert len([request for request in aws.calls("ListServiceQuotas") if "NextToken" not in request.params]) == 1


def test_every_blocking_fault_is_reported_at_once(project, aws):
    aws.script = script(account="111111111111", unknown_models=["nova-pro"])
    role = "arn:aws:iam::222222222222:role/theirs"
    settings = {"region": REGION, "bucket": "no-such-bucket", "role_arn": role, "allowed_regions": [REGION]}
    project.settings["aws"] = settings
    lines = blocked(project, aws, **EVERYTHING).splitlines()
    assert len(lines) == 4
    assert "222222222222, but you are signed in to 111111111111" in lines[0]
    assert "no such bucket. `bedrock-eval setup` makes one" in lines[1]
    assert "jobs.judge names amazon.nova-pro-v1:0, which AWS does not offer" in lines[2]
    assert "may be served in ap-southeast-4" in lines[3]


def test_a_role_that_bedrock_cannot_assume_blocks(project, aws):
    elsewhere = {"ArnLike": {"aws:SourceArn": "arn:aws:bedrock:us-east-1:000000000000:evaluation-job/*"}}
    other_account = {"StringEquals": {"aws:SourceAccount": "111111111111"}}
    make_role("pathed", trusting(), path="/team/")
    roles = {
        "arn:aws:iam::000000000000:role/absent": "there is no such role",
        "arn:aws:iam::000000000000:role/pathed": "that role's ARN is arn:aws:iam::000000000000:role/team/pathed",
        make_role("lambda", trusting("lambda.amazonaws.com")): "does not let bedrock.amazonaws.com assume it",
        make_role("denies", trusting(), trusting(Effect="Deny")): "denies bedrock.amazonaws.com",
        make_role("virginia", trusting(Condition=elsewhere)): "limits aws:SourceArn to arn:aws:bedrock:us-east-1",
        make_role("theirs", trusting(Condition=other_account)): "limits aws:SourceAccount to 111111111111",
    }
    for role, reason in roles.items():
        assert reason in blocked(project, aws, jobs=PROGRAMMATIC, aws__role_arn=role)


def test_a_trust_condition_that_is_not_understood_is_left_to_aws(project, aws):
    condition = {"StringEquals": {"aws:SourceOrgID": "o-1"}}
    role = make_role("org", trusting(["sagemaker.amazonaws.com", "bedrock.amazonaws.com"], Condition=condition))
    project.configure(jobs=PROGRAMMATIC, aws__role_arn=role)
    assert diagnosis(project, "role")[0] == "ok"


def test_a_bucket_elsewhere_or_anothers_blocks(project, aws):
    make_bucket("in-oregon", "us-west-2")
    aws.script = script(account="999999999999")
    make_bucket("a-strangers")
    aws.script = script()
    assert "is in us-west-2" in blocked(project, aws, jobs=PROGRAMMATIC, aws__bucket="in-oregon")
    assert "belongs to another account" in blocked(project, aws, aws__bucket="a-strangers")
    aws.script = script(faults=[denied("HeadBucket")])
    assert "belongs to another account" in blocked(project, aws)


def test_jobs_without_a_bucket_and_a_role_are_sent_to_setup(project, aws):
    project.settings["aws"] = {"region": REGION}
    assert blocked(project, aws, jobs=PROGRAMMATIC).count("`bedrock-eval setup` makes one") == 2


def test_checks_that_the_caller_may_not_make_block_nothing(project, aws):
    reads = ("GetRole", "HeadBucket", "ListBuckets", "GetFoundationModel*", "*Quotas", "*Logging*", "ListCost*")
    aws.script = script(faults=[denied(name) for name in reads])
    project.sign(**EVERYTHING)
    assert project.run().code == 0
    found = project.cli("doctor", "--json")
    assert found.code == 0
    unchecked = {each["subject"] for each in found.json if each["state"] == "not checked"}
    assert unchecked >= {"role", "bucket", "judge", "candidate cheaper", "invocation logging", "cost tags"}
    assert "candidate larger, quota" in unchecked


def test_a_judge_that_cannot_be_called_blocks_and_a_new_one_is_passed_on(project, aws):
    aws.script = script(**PAGING)
    judged_by(project, SONNET)
    assert f"Name a system inference profile; this Region has {LARGER}," in blocked(project, aws, **EVERYTHING)
    aws.script = script()
    judged_by(project, "Nova.Pro!")
    assert "cannot take as a judge" in blocked(project, aws)
    judged_by(project, "newlab.never-heard-of-v9:0")
    project.sign()
    assert project.run().code == 0


def test_a_fault_in_one_candidate_is_doctors_problem_and_spares_the_others(project, aws):
    models = {"absent": "acme.gone-v1:0", "bare": SONNET, "barred": "meta.llama3-1-70b-instruct-v1:0"}
    aws.script = script(unknown_models=["gone"], unentitled_models=["llama"])
    project.sign(candidates={"larger": {"model": LARGER}} | {name: {"model": m} for name, m in models.items()})
    verdicts = {name: found["verdict"] for name, found in project.run().json["candidates"].items()}
    assert verdicts == {"larger": "GO"} | dict.fromkeys(models, "NOT-EVALUATED")
    doctor = project.cli("doctor")
    assert doctor.code == 2
    assert "3 faults found." in doctor.out
    for fix in ("Check the id and the Region", f"this Region has {LARGER}", "Ask AWS for access"):
        assert fix in doctor.out


def test_doctor_finds_a_quota_of_zero_and_notes_a_legacy_model(project, aws):
    aws.script = script(quotas=[Quota(model="nova-lite", tokens=0)], legacy_models=["sonnet"])
    project.configure(candidates=BOTH)
    state, message = diagnosis(project, "candidate cheaper, quota", code=2)
    assert state == "problem"
    assert "quota of zero" in message
    assert "Request an increase" in message
    assert diagnosis(project, "candidate larger", code=2)[0] == "note"


def test_doctor_reads_logging_and_cost_tags_and_changes_nothing(project, aws):
    aws.script = script(cost_tags_active=False, empty_first_page=True)
    assert "It is off" in diagnosis(project, "invocation logging")[1]
    assert "about a day after the first run" in diagnosis(project, "cost tags")[1]
    assert all(request.operation.startswith(("Get", "List", "Head")) for request in aws.requests)
    project.run("--explore")
    assert "They are inactive" in diagnosis(project, "cost tags")[1]
    aws.script = script()
    logging = {"s3Config": {"bucketName": BUCKET, "keyPrefix": "logs"}}
    client("bedrock").put_model_invocation_logging_configuration(loggingConfig=logging)
    assert f"s3://{BUCKET}/logs/AWSLogs/" in diagnosis(project, "invocation logging")[1]
    assert diagnosis(project, "cost tags")[0] == "ok"


def test_doctor_without_credentials_says_to_sign_in(project, aws):
    aws.script = script(faults=[Fault(operation="GetCallerIdentity", code="ExpiredToken")])
    outcome = project.cli("doctor")
    assert outcome.code == 1
    assert "Sign in again" in outcome.err


def test_residency_accepts_profiles_that_stay_in_australia(project, aws):
    aws.script = script(profiles={OWN_PROFILE: [model_arn(region, SONNET) for region in AUSTRALIA]})
    project.sign(candidates=BOTH | {"own": {"model": OWN_PROFILE}}, aws__allowed_regions=AUSTRALIA)
    assert project.run().code == 0


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (f"apac.{CHEAPER}", "may be served in ap-northeast-1"),
        (f"global.{SONNET}", "may be served in any Region"),
        (OWN_PROFILE, "may be served in ap-northeast-1,"),
        (model_arn("us-east-1", CHEAPER), "may be served in us-east-1"),
        (f"oceania.{CHEAPER}", "cannot be verified"),
        (f"arn:aws:bedrock:{REGION}:000000000000:default-prompt-router/amazon.nova:1", "cannot be verified"),
    ],
)
def test_residency_is_judged_on_destinations(project, aws, model, reason):
    routes = {OWN_PROFILE: [model_arn(region, SONNET) for region in (REGION, "ap-northeast-1")]}
    aws.script = script(profiles=routes, unknown_models=["oceania"])
    candidates = BOTH | {"stray": {"model": model}}
    message = blocked(project, aws, candidates=candidates, aws__allowed_regions=AUSTRALIA)
    assert f"candidates.stray.model names {model}" in message
    assert reason in message


def test_residency_covers_the_judge_and_the_region_itself(project, aws):
    judged_by(project, "apac.amazon.nova-pro-v1:0")
    assert "jobs.judge names apac." in blocked(project, aws, **EVERYTHING, aws__allowed_regions=AUSTRALIA)
    cheaper = {"cheaper": {"model": CHEAPER}}
    message = blocked(project, aws, jobs=None, candidates=cheaper, aws__allowed_regions=["ap-southeast-4"])
    assert "aws.region is ap-southeast-2, where rows are sent and stored, but `allowed_regions` lacks it" in message


def test_residency_takes_only_a_guardrail_that_is_known_to_stay_in_its_region(project, aws):
    guardrail = {"id": "gr4x8k2m9q1z", "version": "3"}
    guarded = {"prompt__guardrail": guardrail, "aws__allowed_regions": AUSTRALIA}
    aws.script = script(guardrails=[Guardrail(**guardrail, profile="apac.guardrail.v1:0")])
    assert "works across Regions, through apac.guardrail.v1:0" in blocked(project, aws, **guarded)
    aws.script = script(faults=[denied("GetGuardrail")])
    assert "may call GetGuardrail" in blocked(project, aws, **guarded)
    aws.script = script(guardrails=[Guardrail(**guardrail)])
    project.sign()
    assert project.run().code == 0


def test_residency_that_cannot_be_verified_sends_nothing(project, aws):
    aws.script = script(faults=[denied("GetInferenceProfile")])
    assert "cannot be verified" in blocked(project, aws, candidates=BOTH, aws__allowed_regions=AUSTRALIA)
    assert diagnosis(project, "residency", code=2)[0] == "blocking"


@pytest.mark.parametrize("command", ["sample", "sign --by Manager", "run --explore"])
def test_residency_keeps_the_state_out_of_a_bucket_elsewhere(project, aws, command):
    assert project.cli("sample").code == 0
    make_bucket("in-oregon", "us-west-2")
    project.configure(aws__state="s3", aws__bucket="in-oregon", aws__allowed_regions=AUSTRALIA)
    outcome = project.cli(*command.split())
    assert not aws.calls("PutObject")
    assert outcome.code == 2
    assert "us-west-2, outside aws.allowed_regions" in outcome.err


def test_residency_sends_no_dataset_to_a_bucket_whose_region_is_unknown(project, aws):
    aws.script = script(faults=[Fault(operation="HeadBucket", code="BadRequest", status=400)])
    message = blocked(project, aws, jobs=PROGRAMMATIC, aws__allowed_regions=AUSTRALIA)
    assert f"aws.bucket is {BUCKET}, whose Region cannot be verified" in message


def test_doctor_says_who_must_make_the_first_call_to_a_marketplace_model(project, aws):
    aws.script = script(unsubscribed_models=["sonnet"])
    state, message = diagnosis(project, "candidate larger")
    assert state == "note"
    assert "aws-marketplace:Subscribe" in message
