"""Keeps every test away from real AWS, and offers the fixtures that most of them share."""

import os
from functools import cache
from pathlib import Path

import botocore.session
import pytest
import typer.main
import typer.testing
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from orchestrator.sandbox import Sandbox, Script
from tests.project import BUCKET, REGION, Project

SHARED = Path(__file__).parents[2] / "shared"

SEALED = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret-for-tests",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "NO_PROXY": "127.0.0.1",
    "COLUMNS": "200",
}

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws constants from the modules that are loaded, and those depend on which tests ran before.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="run only the tests that call real AWS")


def pytest_configure(config):
    if not config.getoption("--live"):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(SEALED)


def pytest_collection_modifyitems(config, items):
    """Real credentials are in reach only with --live, so then nothing but the live tests may run."""
    live = config.getoption("--live")
    items[:] = [item for item in items if bool(item.get_closest_marker("live")) == live]


@pytest.fixture(scope="session", autouse=True)
def built_once():
    """Each command builds its parser and reads AWS's service models. The tests run thousands in one process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(botocore.session, "create_loader", cache(botocore.session.create_loader))
        patch.setattr(typer.testing, "_get_command", cache(typer.main.get_command))
        yield


@pytest.fixture
def aws(tmp_path, monkeypatch):
    """A sandbox that boto3's usual settings point at, in this process and in its children."""
    with Sandbox(tmp_path / "aws", script=Script(delay=0, job_seconds=0)) as sandbox:
        sandbox.provision(REGION, BUCKET)
        monkeypatch.setenv("AWS_ENDPOINT_URL", sandbox.url)
        yield sandbox


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A small evaluation in the current folder. See tests/project.py."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and real job outputs, which is no part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the folder of outside data is absent")
    return SHARED
