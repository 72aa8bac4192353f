"""Commands that only read: in a folder that cannot be written, beside a run, and without the history."""

import ctypes
import os
import sys

import pytest

from tests.project import PROGRAMMATIC, script
from tests.waiting import wait_until

DROP_CAPABILITY, OVERRIDE_PERMISSIONS = 24, 1


def bound_by_permissions():
    """Root, as in a CI container, may otherwise write anywhere."""
    if os.getuid() == 0:
        ctypes.CDLL(None).prctl(DROP_CAPABILITY, OVERRIDE_PERMISSIONS, 0, 0, 0)


@pytest.fixture
def read_only(project):
    if sys.platform != "linux":
        pytest.skip("drops a capability of Linux")

    def command(*arguments):
        paths = [project.root, *project.root.rglob("*")]
        for path in paths:
            path.chmod(0o555)
        process = project.spawn(*arguments, preexec_fn=bound_by_permissions)
        out, err = process.communicate()
        for path in paths:
            path.chmod(0o755)
        assert process.returncode == 0, err
        return out, err

    return command


def test_report_prints_the_scorecard_in_a_read_only_folder(project, aws, read_only):
    aws.script = script()
    project.sign()
    project.run()
    out, err = read_only("report")

    assert "GO" in out
    assert "read-only" in err


@pytest.mark.parametrize("signed", [False, True])
def test_plan_is_the_same_in_a_read_only_folder(project, read_only, signed):
    if signed:
        project.sign()
    out, _ = read_only("plan", "--offline", "--json")

    assert (project.root / "samples").exists() == signed
    assert out == project.cli("plan", "--offline", "--json").out


@pytest.mark.parametrize("state", ["local", "s3"])
def test_plan_works_beside_a_run(project, aws, state):
    aws.script = script(job_seconds=600)
    project.sign(harness=None, jobs=PROGRAMMATIC, aws__state=state)
    with project.spawn("run") as process:
        wait_until(lambda: aws.calls("GetEvaluationJob"), process)
        planned = project.cli("plan", "--json")
        aws.finish_jobs()
        process.communicate()

    assert planned.json["rows"] == {"written": 14, "phone": 6}
    assert process.returncode == 0


def test_the_sandbox_gives_no_verdict_without_the_history_and_says_why(project):
    project.sign()
    (project.root / "history.csv").unlink()
    ran = project.run("--sandbox")

    assert ran.code == 1
    assert ran.json["candidates"]["larger"]["verdict"] == "NOT-EVALUATED"
    assert "models learn from the history" in ran.json["candidates"]["larger"]["reason"]
    assert "history.csv" in ran.json["candidates"]["larger"]["reason"]
