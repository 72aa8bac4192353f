"""Sealing, persistence, and what moto serves."""

import json
import math
import os
import select
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.sandbox import ACCOUNT, Fault, Reply, Sandbox, Score, Script, allows
from orchestrator.sandbox.http import request_log
from tests.sandbox.driver import BUCKET, LITE, REGION, Driver, refusal

OTHER_PROCESS = """
import sys, pathlib, boto3
from orchestrator.sandbox import Reply, Sandbox, Script
from tests.sandbox.driver import Driver

print(boto3.client("sts").get_caller_identity()["Account"])
with Sandbox(pathlib.Path(sys.argv[1]), script=Script(job_seconds=600, replies=[Reply(text="SEAL-1")])) as sandbox:
    driver = Driver(sandbox)
    print(driver.job(clientRequestToken="first"), driver.job(), flush=True)
    input()
    print(driver.client("bedrock").list_evaluation_jobs()["jobSummaries"][0]["status"], flush=True)
    input()
"""


def test_a_second_process_stops_a_job_and_finishes_another_after_the_first_is_killed(sandbox, driver, pytestconfig):
    with subprocess.Popen(
        [sys.executable, "-c", OTHER_PROCESS, str(sandbox.state)],
        env=os.environ | {"AWS_PROFILE": "absent"} | sandbox.environment(REGION),
        cwd=pytestconfig.rootpath,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as other:
        try:
            assert other.stdout.readline().strip() == ACCOUNT
            kept, stopped = other.stdout.readline().split()
            driver.client("bedrock").stop_evaluation_job(jobIdentifier=stopped)
            print(file=other.stdin, flush=True)
            assert other.stdout.readline().strip() == "Stopped"
        finally:
            other.kill()
    assert driver.job(clientRequestToken="first") == kept
    sandbox.finish_jobs()
    assert driver.scores(kept) == [{"Accuracy": 1.0}]
    assert driver.lines(stopped) == []


def test_a_sandbox_starts_from_its_own_folder_alone(tmp_path, monkeypatch):
    def objects(folder, **put):
        with Sandbox(tmp_path / folder) as sandbox, closing(Driver(sandbox)) as driver:
            if put:
                with monkeypatch.context() as patch:
                    patch.setattr("orchestrator.sandbox.services.moto_host.time", SimpleNamespace(time=lambda: 1.8e9))
                    driver.client("s3").put_object(Bucket=BUCKET, **put)
            listed = driver.client("s3").list_objects_v2(Bucket=BUCKET).get("Contents", [])
            return driver.files(""), [entry["LastModified"].timestamp() for entry in listed]

    expected = ({"a b/é:0": b"\xff\x00"}, [1_800_000_000])
    assert objects("one", Key="a b/é:0", Body=b"\xff\x00") == expected
    assert objects("two") == ({}, [])
    assert objects("one") == expected


def test_a_multipart_upload_to_a_versioned_bucket_survives_a_restart(tmp_path):
    where = {"Bucket": BUCKET, "Key": "wheel"}
    with Sandbox(tmp_path) as sandbox, closing(Driver(sandbox)) as driver:
        s3 = driver.client("s3")
        s3.put_bucket_versioning(Bucket=BUCKET, VersioningConfiguration={"Status": "Enabled"})
        upload = where | {"UploadId": s3.create_multipart_upload(**where)["UploadId"]}
        parts = [{"PartNumber": 1, "ETag": s3.upload_part(**upload, PartNumber=1, Body=b"part")["ETag"]}]
        version = s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts})["VersionId"]
    with Sandbox(tmp_path) as sandbox, closing(Driver(sandbox)) as driver:
        assert driver.client("s3").get_object(**where, VersionId=version)["Body"].read() == b"part"


def test_only_one_sandbox_runs_in_a_process(sandbox, tmp_path):
    with pytest.raises(EvaluationError, match="already running"), Sandbox(tmp_path / "second"):
        pass


def test_the_users_own_settings_never_take_a_request_elsewhere(sandbox, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        url = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "http_proxy"):
            monkeypatch.setenv(name, url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("AWS_PROFILE", "absent")
        monkeypatch.setenv("AWS_USE_FIPS_ENDPOINT", "true")
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy")
        with closing(Driver(sandbox)) as driver:
            assert driver.client("sts").get_caller_identity()["Account"] == ACCOUNT
            assert driver.converse()["stopReason"] == "end_turn"
        assert sandbox.session(REGION).get_credentials().access_key == "sandbox"
        assert select.select([decoy], [], [], 0)[0] == []


def test_one_of_many_conditional_writes_wins(driver):
    s3 = driver.client("s3")

    def race(**condition):
        def put(number):
            try:
                return s3.put_object(Bucket=BUCKET, Key="lock", Body=f"{condition}{number}", **condition)["ETag"]
            except ClientError as error:
                return error.response["Error"]["Code"]

        with ThreadPoolExecutor(16) as pool:
            (winner,) = [result for result in pool.map(put, range(16)) if result != "PreconditionFailed"]
        return winner

    first = race(IfNoneMatch="*")
    assert race(IfMatch=first) != first


@pytest.mark.parametrize(
    ("service", "method", "params"),
    [("s3", "list_buckets", {}), ("iam", "list_roles", {}), ("sts", "get_caller_identity", {})],
)
def test_motos_services_answer_a_scripted_error_the_scripted_number_of_times(driver, play, service, method, params):
    play(faults=[Fault(service=service, code="ExpiredToken", message="a < b", after=1, times=1)])
    call = getattr(driver.client(service), method)
    call(**params)
    assert refusal(call, **params) == "ExpiredToken: a < b"
    call(**params)


def test_an_operation_that_nobody_serves_is_refused_once(sandbox, driver):
    with closing(sandbox.session(REGION).client("bedrock")) as retrying:
        assert "does not serve bedrock ListGuardrails" in refusal(retrying.list_guardrails)
    assert "does not serve iam" in refusal(
        driver.client("iam").simulate_principal_policy, PolicySourceArn=driver.role, ActionNames=["s3:GetObject"]
    )
    assert [request.status for request in sandbox.requests] == [400, 400]


def test_requests_are_recorded_with_their_iam_actions_and_old_ones_lose_their_detail(sandbox, driver, monkeypatch):
    monkeypatch.setattr(request_log, "DETAILED_REQUESTS", 2)
    driver.converse("first")
    refusal(driver.client("s3").head_object, Bucket=BUCKET, Key="a/b c")
    driver.converse("last")
    assert [(r.action, r.status, r.model, r.key, r.prompt) for r in sandbox.requests] == [
        ("bedrock:InvokeModel", 200, LITE, "", ""),
        ("s3:GetObject", 404, "", "a/b c", ""),
        ("bedrock:InvokeModel", 200, LITE, "", "last"),
    ]


def test_another_account_does_not_own_the_bucket(driver, play):
    play(account="111111111111")
    assert driver.client("sts").get_caller_identity()["Account"] == "111111111111"
    assert refusal(driver.client("s3").head_bucket, Bucket=BUCKET, ExpectedBucketOwner="111111111111")[:3] == "403"


def test_a_role_made_by_cloudformation_can_run_a_job(driver):
    def policy(**statement):
        return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}

    role = {
        "RoleName": "stacked",
        "AssumeRolePolicyDocument": policy(Action="sts:AssumeRole", Principal={"Service": "bedrock.amazonaws.com"}),
        "Policies": [{"PolicyName": "all", "PolicyDocument": policy(Action=["s3:*", "bedrock:*"], Resource="*")}],
    }
    template = {"Resources": {"Role": {"Type": "AWS::IAM::Role", "Properties": role}}}
    driver.client("cloudformation").create_stack(StackName="stack", TemplateBody=json.dumps(template))
    assert driver.describe(driver.job(roleArn=f"arn:aws:iam::{ACCOUNT}:role/stacked"))["status"] == "Completed"


def test_a_deny_beats_an_allow():
    policy = {
        "Statement": [
            {"Effect": "Allow", "Action": "s3:Get*", "Resource": "arn:aws:s3:::b/*"},
            {"Effect": "Deny", "Action": "s3:*", "Resource": "arn:aws:s3:::b/private/*"},
        ]
    }
    assert allows([policy], "s3:GetObject", "arn:aws:s3:::b/key")
    assert not allows([policy], "s3:PutObject", "arn:aws:s3:::b/key")
    assert not allows([policy], "s3:GetObject", "arn:aws:s3:::b/private/key")


def test_a_script_survives_json(tmp_path):
    reply = Reply(prompt="leak", text="SEAL-1", usage={"inputTokens": 5})
    Script(replies=[reply], scores=[Score(result=math.nan)]).write(tmp_path / "script.json")
    script = Script.read(tmp_path / "script.json")
    assert list(script.replies) == [reply]
    assert math.isnan(script.scores[0].result)


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"replies": [{"txet": ""}]}', r"no key \$.replies\[0\].txet"), ('{"seed": "x"}', "seed"), ("{", "cannot read")],
)
def test_a_bad_script_is_refused_with_the_place(tmp_path, text, message):
    (tmp_path / "script.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Script.read(tmp_path / "script.json")
