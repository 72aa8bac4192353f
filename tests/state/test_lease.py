"""One runner at a time: kills, stops and takeovers across machines."""

import json
import time
from threading import Event
from types import SimpleNamespace

import pytest

from orchestrator import Evaluation, EvaluationError, Progress
from orchestrator.sandbox import Fault
from orchestrator.sandbox.bedrock import job_lifecycle
from orchestrator.sandbox.http import router
from orchestrator.sandbox.services import moto_host
from orchestrator.state import access, lease
from tests.project import BUCKET, CALLS, PROGRAMMATIC, script
from tests.state.runners import LEASE, STATE, sign, stored
from tests.waiting import PATIENCE_SECONDS, wait_until

SLOW_JOBS = {**PROGRAMMATIC, "poll_seconds": 0.1}


def take_over(s3):
    claim = {"holder": "another", "place": "depot-7", "seconds": 600}
    s3.put_object(Bucket=BUCKET, Key=LEASE, Body=json.dumps(claim).encode())


def test_a_runner_killed_mid_poll_is_finished_by_another_with_no_second_job(first, aws, elsewhere):
    first.configure(jobs=SLOW_JOBS, aws__lease_seconds=1)
    sign(first)
    aws.script = script(job_seconds=600)
    with first.spawn("run") as runner:
        wait_until(lambda: aws.calls("GetEvaluationJob"), runner)
        runner.kill()
    aws.finish_jobs()
    second, outcomes = elsewhere(), []

    wait_until(lambda: outcomes.append(second.run()) or outcomes[-1].code != 1)

    assert outcomes[-1].code == 0
    assert all("Another runner" in refused.err for refused in outcomes[:-1])
    assert (first.root / "runs" / outcomes[-1].json["run"]).is_dir()
    assert len(aws.calls("CreateEvaluationJob")) == 1
    assert len(aws.calls(*CALLS)) == 20


def test_two_runners_started_together_launch_one_set_of_jobs(first, aws, elsewhere):
    first.configure(jobs=SLOW_JOBS)
    sign(first)
    aws.script = script(job_seconds=600)
    with first.spawn("run") as one, elsewhere().spawn("run") as two:
        wait_until(lambda: aws.calls("GetEvaluationJob") and (one.poll(), two.poll()) != (None, None))
        aws.finish_jobs()
        ends = sorted((runner.wait(), runner.stderr.read()) for runner in (one, two))

    assert [code for code, _ in ends] == [0, 1]
    assert "nothing was started here" in ends[1][1]
    assert len(aws.calls("CreateEvaluationJob")) == 1
    assert len(aws.calls(*CALLS)) == 20


def test_a_job_is_named_in_the_bucket_before_it_is_created(first, aws, s3):
    first.configure(jobs=PROGRAMMATIC, harness=None)
    sign(first)
    first.run()

    before = aws.requests[: aws.requests.index(aws.calls("CreateEvaluationJob")[0])]
    written = [request.key.rpartition("/")[2] for request in before if request.operation == "PutObject"]
    assert {"looks.json", "run.json", "jobs.jsonl"} <= set(written)


def test_stop_from_another_machine_ends_a_working_runner_and_its_job(first, aws, elsewhere, monkeypatch):
    """The stop comes during a poll, so the runner learns that its job has ended before it learns why."""
    first.configure(jobs=SLOW_JOBS, harness=None)
    sign(first)
    aws.script = script(job_seconds=600)
    get = job_lifecycle.get_evaluation_job
    polled, stopped = Event(), Event()

    def answered_once_stopped(cloud, call):
        if not polled.is_set():
            polled.set()
            stopped.wait(PATIENCE_SECONDS)
        return get(cloud, call)

    monkeypatch.setitem(router._OPERATIONS["bedrock"], "GetEvaluationJob", answered_once_stopped)
    with first.spawn("run") as runner:
        wait_until(polled.is_set, runner)
        assert elsewhere().cli("stop").code == 0
        stopped.set()
        _, said = runner.communicate()

    assert runner.returncode == 1
    assert "was stopped" in said
    assert len(aws.calls("StopEvaluationJob")) == 1
    assert len(aws.calls("CreateEvaluationJob")) == 1


def test_ctrl_c_stores_the_calls_made_and_frees_the_lease(first, aws, elsewhere):
    class Impatient(Progress):
        def calls(self, candidate, done, total):
            if done >= 8:
                raise KeyboardInterrupt

    sign(first)
    with pytest.raises(KeyboardInterrupt):
        Evaluation(progress=Impatient()).run()
    assert len(aws.calls(*CALLS)) < 20

    assert elsewhere().run().code == 0
    assert len(aws.calls(*CALLS)) == 20


def test_a_runner_that_lost_its_lease_launches_and_stores_nothing_more(first, aws, s3):
    class Overtaken(Progress):
        def job(self, job):
            take_over(s3)
            aws.requests.clear()

    first.configure(jobs=PROGRAMMATIC, harness=None)
    sign(first)
    with pytest.raises(EvaluationError, match="another has taken over"):
        Evaluation(progress=Overtaken()).run()

    assert not aws.calls("CreateEvaluationJob")
    assert [request.key for request in aws.calls("PutObject") if request.status == 200] == []
    assert stored(s3, LEASE)["holder"] == "another"


def test_a_silent_runner_keeps_its_lease(first, s3, elsewhere, monkeypatch):
    first.configure(aws__lease_seconds=600)
    monkeypatch.setattr(lease, "RENEWALS", 12_000)
    with Evaluation(first.root / "evaluation.yaml").connected() as connected, access.changing(*connected):
        monkeypatch.setattr(moto_host, "time", SimpleNamespace(time=lambda: time.time() + 3600))  # S3's clock.
        under_way = stored(s3, LEASE)["renewal"] + 1
        wait_until(lambda: stored(s3, LEASE)["renewal"] > under_way)
        refused = elsewhere().cli("sample")
    assert refused.code == 1
    assert "Another runner" in refused.err


def test_a_clock_that_is_a_day_ahead_does_not_end_a_live_lease(first, s3, monkeypatch):
    class Fast:
        monotonic = time.monotonic

        @staticmethod
        def time():
            return time.time() + 86_400

    take_over(s3)
    monkeypatch.setattr(lease, "time", Fast)

    refused = first.cli("sample")

    assert refused.code == 1
    assert "on depot-7" in refused.err


def test_the_folder_of_a_dead_runner_does_not_wait_for_its_own_lease(first, aws, s3):
    sign(first)
    s3.put_object(Bucket=BUCKET, Key=LEASE, Body=json.dumps({**stored(s3, LEASE), "released": False}).encode())

    assert first.cli("sample").code == 0


@pytest.mark.parametrize(
    "fault", [{"lose_reply": True}, {"code": "ConditionalRequestConflict", "status": 409}], ids=["lost", "collision"]
)
def test_a_conditional_write_outlasts_a_passing_fault(first, aws, s3, fault):
    aws.script = script(faults=[Fault(operation="PutObject", key=key, times=1, **fault) for key in ("holder", "sig")])

    sign(first)

    assert len(stored(s3, f"{STATE}signatures/signature.json")["signatures"]) == 1
    assert stored(s3, LEASE)["released"]


def test_a_checkpoint_with_nothing_new_is_one_request(first, aws):
    sign(first)
    first.run()
    with Evaluation().connected() as (workspace, connection):
        aws.requests.clear()
        with access.changing(workspace, connection) as checkpoint:
            assert {request.key for request in aws.calls("PutObject")} == {LEASE}
            aws.requests.clear()
            checkpoint()
            assert [request.operation for request in aws.requests] == ["ListObjectsV2"]
