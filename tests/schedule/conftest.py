"""An evaluation that is ready to be scheduled."""

import os
from importlib.util import find_spec

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox.http.sessions import loader
from tests.project import REGION, script

ROLES = "arn:aws:iam::000000000000:role"


@pytest.fixture
def sdk():
    if find_spec("sagemaker") is None and not os.environ.get("CI"):
        pytest.skip("the sagemaker extra is not installed")


@pytest.fixture
def scheduled(project, aws, monkeypatch):
    """Signed, with its state in S3 and a topic to notify. The catalogue and a template lie outside its folder."""
    monkeypatch.setattr("botocore.session.create_loader", lambda _: loader())  # Parse AWS's models only once.
    aws.script = script()
    topic = aws.session(REGION).client("sns").create_topic(Name="verdicts")["TopicArn"]
    project.write("../parts.csv", "part\nSEAL-1\n")
    project.write("../system.j2", "Parts: {% for entry in catalogue %}{{ entry.part }}{% endfor %}")
    project.configure(
        aws__state="s3",
        candidates={"larger": {"model": "au.anthropic.claude-sonnet-4-6"}},
        aws__tags={"team": "field-service"},
        prompt__system="../system.j2",
        prompt__catalogue=str(project.root.parent / "parts.csv"),
        schedule={"role_arn": f"{ROLES}/step", "trigger_role_arn": f"{ROLES}/trigger", "topic_arn": topic},
    )
    Evaluation().sign(by="Service manager")
    return project
