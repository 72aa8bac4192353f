"""An evaluation that is ready to be scheduled."""

import json
import os
from importlib.util import find_spec
from itertools import count

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox.http.sessions import loader
from orchestrator.schedule import step
from tests.project import BUCKET, REGION, script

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


@pytest.fixture
def archive(scheduled, aws, tmp_path):
    """Publishes, and downloads what was published."""

    def published():
        done = scheduled.cli("schedule", "publish")
        assert done.code == 0, done.err
        key, path = "bedrock-eval/trial/schedule/published/evaluation.zip", tmp_path / "evaluation.zip"
        path.write_bytes(aws.session(REGION).client("s3").get_object(Bucket=BUCKET, Key=key)["Body"].read())
        return path

    return published


@pytest.fixture
def execute(scheduled, aws, tmp_path, monkeypatch):
    """Returns the outcome that the step wrote, or else the text of its failure."""
    monkeypatch.setenv("BEDROCK_EVAL_TOPIC", scheduled.settings["schedule"]["topic_arn"])
    monkeypatch.setenv("BEDROCK_EVAL_PIPELINE", "bedrock-eval-trial")
    numbers = count()

    def once(published):
        aws.requests.clear()
        disk = tmp_path / f"disk-{next(numbers)}"
        if step.main(published, disk / "work", disk / "output", disk / "failure"):
            assert not (disk / "output" / "outcome.json").exists()
            return (disk / "failure").read_text()
        return json.loads((disk / "output" / "outcome.json").read_bytes())

    return once
