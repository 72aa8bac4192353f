from contextlib import closing

import pytest

from orchestrator.sandbox import Sandbox, Script
from tests.sandbox.driver import Driver


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox(tmp_path / "state", script=Script(delay=0, job_seconds=0)) as running:
        yield running


@pytest.fixture
def driver(sandbox):
    with closing(Driver(sandbox)) as opened:
        yield opened


@pytest.fixture
def play(sandbox):
    """Assign a script in which nothing takes time unless it says so."""

    def assign(**fields):
        sandbox.script = Script(**{"delay": 0, "job_seconds": 0} | fields)

    return assign
