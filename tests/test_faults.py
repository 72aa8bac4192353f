"""Kills, interrupts and full disks: nothing paid for is lost, and no verdict comes from part of a run."""

import errno
import json
import os
import signal
import time
from pathlib import Path

import pytest

from orchestrator.sandbox import Fault, ModelFault, Reply
from tests.project import CALLS, JUDGED, PROGRAMMATIC, WRONG, history, script

posix = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def answered(aws):
    return [call for call in aws.calls(*CALLS) if call.status == 200 and not call.fault]


def interruptible():
    signal.signal(signal.SIGINT, signal.default_int_handler)


def test_mixed_faults_and_ten_kills_change_no_score_and_cost_only_calls_in_flight(project, aws):
    wrong = [Reply(prompt="<written 1", text=WRONG), Reply(prompt="<phone 2", text="No idea.")]
    project.rows(history(written=140, phone=60))
    aws.script = script(*wrong)
    project.sign(sample__size=200)
    clean = project.run()
    aws.requests.clear()

    aws.script = script(*wrong, model_faults=[ModelFault(rate=0.25, max_consecutive=1)], delay=0.01)
    for kill in range(1, 11):
        with project.spawn("run") as process:
            wait_until(lambda kill=kill: len(answered(aws)) >= 14 * kill, process)
            process.kill()
    assert len(list(project.root.glob("runs/*/verdict.json"))) == 1
    rough = project.run()

    assert rough.json["candidates"]["larger"]["checks"] == clean.json["candidates"]["larger"]["checks"]
    texts = [
        {a["row"]: a["text"] for a in map(json.loads, path.read_text().splitlines()) if not a["fault"]}
        for path in project.root.glob("runs/*/harness/larger/calls.jsonl")
    ]
    assert texts[0] == texts[1]
    assert len(aws.calls(*CALLS)) - len(answered(aws)) >= 30
    assert 200 <= len(answered(aws)) <= 200 + 10 * project.settings["harness"]["concurrency"]


@posix
def test_ctrl_c_in_the_harness_keeps_the_calls_in_flight(project, aws):
    aws.script = script(delay=0.1)
    project.sign()
    with project.spawn("run", preexec_fn=interruptible) as process:
        wait_until(lambda: len(aws.calls(*CALLS)) >= 6, process)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate()

    assert (process.returncode, "Interrupted" in said, "Traceback" in said) == (1, True, False)
    assert not list(project.root.glob("runs/*/verdict.json"))
    assert (project.run().code, len(aws.calls(*CALLS))) == (0, 20)


@posix
def test_ctrl_c_while_polling_names_the_running_jobs_and_how_to_stop_them(project, aws):
    aws.script = script(job_seconds=600)
    project.sign(harness=None, jobs=PROGRAMMATIC)
    with project.spawn("run", preexec_fn=interruptible) as process:
        wait_until(lambda: aws.calls("GetEvaluationJob"), process)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate()

    assert aws.calls("CreateEvaluationJob")[0].params["jobName"] in said
    assert "bedrock-eval stop" in said


@pytest.mark.parametrize("trouble", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_run_that_breaks_at_any_write_is_finished_by_the_next_without_paying_twice(project, aws, trouble):
    """Each try gets one write further than the last, so every write of a whole run fails once."""
    aws.script = script()
    project.rows(history(only=3))
    project.sign(sample__size=3, jobs=JUDGED, harness__concurrency=1)
    real_open, failed, lost_calls = Path.open, set(), 0

    def failing_open(path, mode="r", *arguments, **options):
        if "r" not in mode and project.root in path.resolve().parents:
            place = (path.parent.name.endswith("-sandbox") or path.parent.name, path.suffix, len(writes))
            writes.append(place)
            if place not in failed:
                failed.add(place)
                raise trouble
        return real_open(path, mode, *arguments, **options)

    for _ in range(60):
        writes = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "open", failing_open)
            ran = project.run()
        if ran.code != 1:
            break
        lost_calls += writes[-1][1] == ".jsonl"
        assert not list(project.root.glob("runs/*/verdict.json"))

    assert (ran.code, ran.check("match")["hits"], len(failed) > 10) == (0, 3, True)
    assert len(aws.calls("CreateEvaluationJob")) == 1
    assert len(aws.calls(*CALLS)) <= 3 + lost_calls


def test_no_credential_reaches_a_file_or_a_message(project, aws, monkeypatch):
    secrets = {
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_SESSION_TOKEN": "dummy-token",
        "AWS_ACCESS_KEY_ID": "DUMMYID",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    quoting = Fault(operation="Converse*", after=5, code="InvalidSignatureException", message="token:dummy-token")
    aws.script = script(faults=[quoting])
    project.sign(jobs=JUDGED)
    refused = project.cli("run")
    aws.script = script()
    ran = project.cli("run")

    stored = "".join(path.read_text(encoding="utf-8") for path in project.root.rglob("*") if path.is_file())
    assert (refused.code, ran.code) == (1, 0)
    assert not [secret for secret in secrets.values() if secret in stored + refused.err + ran.err + ran.out]


def test_without_credentials_the_message_says_to_sign_in(project, monkeypatch):
    project.sign()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    ran = project.run()

    assert (ran.code, "Sign in again" in ran.err) == (1, True)
