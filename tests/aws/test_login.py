"""Profiles made by `aws login`, which botocore reads only with its `crt` extra."""

import hashlib
import json

import pytest

from tests.project import script

SESSION = "arn:aws:iam::000000000000:user/engineer"


@pytest.fixture
def token(project, aws, tmp_path, monkeypatch):
    """Where the token is cached, for a profile that is the only source of credentials."""
    (tmp_path / "config").write_text(f"[default]\nlogin_session = {SESSION}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    aws.script = script()
    project.sign()
    return tmp_path / f"{hashlib.sha256(SESSION.encode()).hexdigest()}.json"


def test_a_login_profile_runs_an_evaluation(project, token):
    keys = dict.fromkeys(("accessKeyId", "secretAccessKey", "sessionToken"), "testing")
    access = keys | {"accountId": "000000000000", "expiresAt": "2999-01-01T00:00:00Z"}
    token.write_text(json.dumps({"accessToken": access, "refreshToken": "x", "dpopKey": "x", "clientId": "x"}))

    assert project.run().json["verdict"] == "GO"


def test_after_logging_out_the_message_says_to_log_in(project, token):
    refused = project.cli("run")

    assert refused.code == 1
    assert "Sign in again (`aws login`" in refused.err
