"""`setup`: what it prints, when it deploys, and that its policies allow what the product does and little else."""

import json

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from orchestrator.account.yaml_editing import write_settings
from orchestrator.sandbox import Fault, allows
from tests.account.helpers import (
    ACCOUNT,
    AUSTRALIA,
    EVERYTHING,
    OWN_PROFILE,
    client,
    denied,
    make_bucket,
    model_arn,
    refused_by,
)
from tests.project import BUCKET, CHEAPER, JUDGE, LARGER, REGION, script

SONNET = LARGER.removeprefix("au.")
NEW_BUCKET = f"bedrock-eval-trial-{ACCOUNT}-{REGION}"
JOBS_ROLE = f"arn:aws:iam::{ACCOUNT}:role/bedrock-eval-trial-{REGION}-jobs"
TOPIC = f"arn:aws:sns:{REGION}:{ACCOUNT}:verdicts"


@pytest.fixture
def bare(project, aws):
    """A configuration that has only the Region."""
    aws.script = script()
    project.configure(aws={"region": REGION}, **EVERYTHING)
    return project


def written(project):
    return json.loads((project.root / "evaluation.yaml").read_bytes())


def policy_of(template, role):
    return template["Resources"][f"{role}RolePolicy"]["Properties"]["PolicyDocument"]


def test_without_a_terminal_or_yes_it_only_prints(bare, aws):
    outcome = bare.cli("setup")
    assert outcome.code == 0
    for part in (f"aws.bucket: {NEW_BUCKET}", f"aws.role_arn: {JOBS_ROLE}", "AWS::S3::Bucket", "iam:PassRole"):
        assert part in outcome.out
    assert all(request.operation.startswith(("Get", "Head", "Describe")) for request in aws.requests)
    assert written(bare)["aws"] == {"region": REGION}


@pytest.mark.parametrize("answer", [True, False])
def test_on_a_terminal_the_answer_decides(bare, aws, monkeypatch, answer):
    monkeypatch.setattr("orchestrator.cli.commands.account._on_a_terminal", lambda: True)
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: answer)
    assert bare.cli("setup").code == 0
    assert bool(aws.calls("CreateStack")) == ("bucket" in written(bare)["aws"]) == answer


def test_the_template_passes_cfn_lint(bare):
    from cfnlint.api import ManualArgs, lint

    bare.configure(schedule={"topic_arn": TOPIC}, aws__tags={"team": "field service"})
    template = bare.cli("setup", "--template", "--kms").out
    # Informational rules too: one of them knows every IAM action, and which resources each takes.
    matches = lint(template, config=ManualArgs(regions=[REGION], include_checks=["I"], ignore_checks=["I3042"]))
    assert matches == []


def test_the_bucket_is_private_encrypted_tls_only_and_outlives_the_stack(bare):
    key = f"arn:aws:kms:{REGION}:{ACCOUNT}:key/1234"
    bare.configure(aws__kms_key_arn=key)
    template = bare.cli("setup", "--template").json
    bucket, guard = (template["Resources"][name] for name in ("Bucket", "BucketPolicy"))
    assert list(bucket["Properties"]["PublicAccessBlockConfiguration"].values()) == [True] * 4
    (rule,) = bucket["Properties"]["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    assert rule["ServerSideEncryptionByDefault"] == {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key}
    assert bucket["DeletionPolicy"] == guard["DeletionPolicy"] == "Retain"
    assert allows([policy_of(template, "Jobs")], "kms:Decrypt", key)
    anyone = {"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}
    policies, file = [anyone, guard["Properties"]["PolicyDocument"]], f"arn:aws:s3:::{NEW_BUCKET}/a"
    over = {
        tls: allows(policies, "s3:GetObject", file, context={"aws:SecureTransport": tls}) for tls in ("true", "false")
    }
    assert over == {"true": True, "false": False}


def test_the_printed_policy_allows_every_operation_of_a_full_run_and_of_every_other_command(bare, aws, monkeypatch):
    # The pipeline's contents take seconds to build, and make no difference to the requests that carry them.
    monkeypatch.setattr("orchestrator.schedule.blueprint.definition", lambda _: "{}")
    monkeypatch.setattr("orchestrator.schedule.pipeline.build_wheel", lambda: b"")
    bare.configure(aws__allowed_regions=AUSTRALIA, aws__state="s3", schedule={"topic_arn": TOPIC})
    logging = {"cloudWatchConfig": {"logGroupName": "calls", "roleArn": JOBS_ROLE}}
    client("bedrock").put_model_invocation_logging_configuration(loggingConfig=logging)
    done = bare.cli("setup", "--yes", "--json").json
    aws.requests.clear()
    assert bare.cli("sign", "--by", "Service manager").code == 0
    assert bare.run().code == 0
    assert {"CreateEvaluationJob", "ConverseStream", "PutObject"} <= {request.operation for request in aws.requests}
    assert refused_by(policy_of(done["template"], "Step"), aws.requests) == []
    scheduling = ("accept latest --by Manager", "schedule create", "schedule update")
    for command in ("doctor", "plan", "usage", "status", "stop", *scheduling, "cleanup --yes --keep-stack --state"):
        outcome = bare.cli(*command.split())
        assert outcome.code == 0, outcome.err
    assert len(aws.calls("DeleteSchedule", "DeletePipeline")) == 2
    assert refused_by(done["caller_policy"], aws.requests) == []
    trigger, pipeline = policy_of(done["template"], "Trigger"), aws.calls("CreateSchedule")[0].params["Target"]["Arn"]
    assert allows([trigger], "sagemaker:StartPipelineExecution", pipeline)
    assert allows([policy_of(done["template"], "Step")], "sns:Publish", TOPIC)
    assert refused_by(trigger, aws.requests)


def test_the_policies_reach_only_these_models_regions_and_folders(bare):
    found = bare.cli("setup", "--json").json
    jobs, caller = policy_of(found["template"], "Jobs"), found["caller_policy"]
    folder = f"arn:aws:s3:::{NEW_BUCKET}/bedrock-eval"
    for policy in (jobs, caller, policy_of(found["template"], "Step")):
        assert allows([policy], "bedrock:InvokeModel", model_arn("ap-southeast-4", SONNET))
        assert not allows([policy], "bedrock:InvokeModel", model_arn("us-east-1", SONNET))
        assert not allows([policy], "bedrock:InvokeModel", model_arn("ap-southeast-4", CHEAPER))
        assert not allows([policy], "bedrock:InvokeModel", model_arn(REGION, "amazon.nova-micro-v1:0"))
        assert not allows([policy], "s3:GetObject", f"{folder}/another/jobs/a")
        assert not allows([policy], "iam:PassRole", f"arn:aws:iam::{ACCOUNT}:role/admin")
        assert not allows([policy], "bedrock:PutModelInvocationLoggingConfiguration")
    assert allows([jobs], "bedrock:InvokeModel", model_arn(REGION, JUDGE))
    for action in ("s3:DeleteObject", "bedrock:StopEvaluationJob"):
        assert not allows([policy_of(found["template"], "Step")], action)
    assert not allows([caller], "sagemaker:StartPipelineExecution")
    assert not allows([jobs], "s3:GetObject", f"{folder}/trial/state/signatures/signature.json")
    for action in ("bedrock:DeleteInferenceProfile", "bedrock:StopEvaluationJob"):
        assert not allows([caller], action, context={"aws:ResourceTag/bedrock-eval:evaluation": "x"})


def test_global_and_existing_profiles_are_followed_to_their_models(bare, aws):
    aws.script = script(profiles={OWN_PROFILE: [model_arn("ap-northeast-1", CHEAPER)]})
    bare.configure(candidates={"wide": {"model": f"global.{SONNET}"}, "own": {"model": OWN_PROFILE}})
    policy = bare.cli("setup", "--policy").json
    for arn in (model_arn("", SONNET), model_arn(REGION, SONNET), model_arn("ap-northeast-1", CHEAPER)):
        assert allows([policy], "bedrock:InvokeModel", arn)


def test_a_caller_with_no_rights_yet_still_gets_the_policy(bare, aws):
    aws.script = script(faults=[denied(name) for name in ("GetInferenceProfile", "DescribeStacks", "*Logging*")])
    bare.configure(aws__allowed_regions=AUSTRALIA)
    outcome = bare.cli("setup", "--policy")
    assert "destinations of au." in outcome.err
    assert allows([outcome.json], "bedrock:InvokeModel", model_arn("ap-southeast-4", SONNET))
    assert not allows([outcome.json], "bedrock:InvokeModel", model_arn("us-east-1", SONNET))


def test_many_candidates_still_fit_a_managed_policy(bare):
    bare.configure(candidates={f"c{n}": {"model": f"apac.amazon.nova-{n}-v1:0"} for n in range(8)})
    outcome = bare.cli("setup", "--policy")
    assert len(json.dumps(outcome.json, separators=(",", ":"))) <= 6144
    assert "in every Region" in outcome.err


def test_a_second_setup_keeps_the_bucket_and_the_key_and_lets_the_role_call_a_new_model(bare, aws):
    assert bare.cli("setup", "--yes", "--kms").code == 0
    bare.settings = written(bare)
    key = bare.settings["aws"]["kms_key_arn"]
    bare.configure(candidates={"larger": {"model": "amazon.nova-micro-v1:0"}}, schedule={})
    again = bare.cli("setup", "--yes", "--json").json
    assert again["exists"]
    assert {"Bucket", "Key"} <= again["template"]["Resources"].keys()
    assert written(bare)["aws"] == {"region": REGION, "bucket": NEW_BUCKET, "role_arn": JOBS_ROLE, "kms_key_arn": key}
    assert written(bare)["schedule"]["trigger_role_arn"].endswith("-trigger")
    assert bare.cli("setup", "--yes").code == 0
    bare.settings = written(bare)
    bare.sign()
    assert bare.run().code == 0


def test_a_bucket_is_used_if_it_will_do_and_replaced_if_not(bare, aws):
    make_bucket("in-oregon", "us-west-2")
    for name, made in ((BUCKET, None), ("in-oregon", NEW_BUCKET), ("a-free-name", "a-free-name")):
        bare.configure(aws__bucket=name)
        resources = bare.cli("setup", "--template").json["Resources"]
        assert resources.get("Bucket", {}).get("Properties", {}).get("BucketName") == made


def test_a_stack_that_is_not_ours_is_left_alone(bare, aws):
    theirs = {"Resources": {"B": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "their-bucket"}}}}
    client("cloudformation").create_stack(StackName="bedrock-eval-trial", TemplateBody=json.dumps(theirs))
    outcome = bare.cli("setup", "--yes")
    assert outcome.code == 2
    assert "left alone" in outcome.err
    assert "nothing to remove" in bare.cli("cleanup", "--yes").out


def test_a_refused_deployment_names_the_fix_and_writes_nothing(bare, aws):
    message = "User is not authorized to perform: cloudformation:CreateStack"
    aws.script = script(faults=[Fault(operation="CreateStack", code="AccessDenied", message=message)])
    outcome = bare.cli("setup", "--yes")
    assert outcome.code == 1
    assert "administrator" in outcome.err
    assert written(bare)["aws"] == {"region": REGION}


def test_the_sandboxes_names_never_reach_the_configuration(project):
    project.configure(aws={"region": REGION})
    assert "SANDBOX" in project.cli("setup", "--yes", "--sandbox").out
    assert written(project)["aws"] == {"region": REGION}


LAYOUTS = [
    "aws:  # Ours.\n  region: r  # Near.\n  allowed_regions:\n    - r\nname: x\n",
    "name: x\naws:\n    bucket: 'old'  # Near.\n    role_arn:\n    region: r",
    "aws: {region: r}  # Near.\nname: x\n",
    '{"name": "x", "aws": {"bucket": "old", "region": "r"}}  # Near.\n',
]


@given(layout=st.sampled_from(LAYOUTS), newline=st.sampled_from(["\n", "\r\n"]), mark=st.sampled_from(["", "\ufeff"]))
def test_writing_settings_keeps_comments_line_ends_and_every_other_key(tmp_path_factory, layout, newline, mark):
    path = tmp_path_factory.mktemp("layout") / "evaluation.yaml"
    path.write_bytes((mark + layout.replace("\n", newline)).encode())
    assert write_settings(path, {"aws.bucket": "123", "aws.role_arn": JOBS_ROLE})
    text, before = path.read_bytes().decode(), YAML(typ="safe").load(layout)
    assert YAML(typ="safe").load(path) == before | {"aws": before["aws"] | {"bucket": "123", "role_arn": JOBS_ROLE}}
    assert text.startswith(mark + layout[0])
    assert f"# Near.{newline}" in text
    assert text.count("\n") == text.count(newline)


def test_a_value_that_other_keys_share_is_not_rewritten(tmp_path):
    path, text = tmp_path / "evaluation.yaml", "aws:\n  bucket: &name old\nname: *name\n"
    path.write_text(text)
    assert not write_settings(path, {"aws.bucket": "new"})
    assert path.read_text() == text
