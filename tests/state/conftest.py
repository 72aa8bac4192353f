"""Runners on several machines, each a folder of its own, that share one bucket."""

import pytest

from orchestrator.sandbox.http.sessions import loader
from tests.project import REGION, Project, script


@pytest.fixture
def first(project, aws, monkeypatch):
    monkeypatch.setattr("botocore.session.create_loader", lambda _: loader())  # Parse AWS's models only once.
    aws.script = script()
    project.configure(aws__state="s3")
    return project


@pytest.fixture
def elsewhere(first, tmp_path, monkeypatch):
    """Moves to another machine, which has the configuration and the templates and nothing else."""

    def move(name="second"):
        (tmp_path / name).mkdir()
        other = Project(tmp_path / name)
        other.settings = dict(first.settings)
        other.configure()
        (other.root / "history.csv").unlink()
        monkeypatch.chdir(other.root)
        return other

    return move


@pytest.fixture
def s3(aws):
    return aws.session(REGION).client("s3")
