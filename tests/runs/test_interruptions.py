"""Replies that never end, and the signals that CI, SageMaker and a closing terminal send."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from orchestrator import Evaluation, Progress
from orchestrator.sandbox import ModelFault
from tests.project import BUCKET, CALLS, REGION, script
from tests.waiting import replies_held, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")

TRICKLE = ModelFault(prompt="<phone 0>", kinds=["trickle"], hang_seconds=120)


@pytest.mark.parametrize("stream", [True, False])
def test_a_reply_that_trickles_is_cut_off_at_the_timeout_and_is_a_miss(project, aws, stream):
    aws.script = script(model_faults=[TRICKLE])
    project.sign(harness__timeout_seconds=3, harness__attempts=1, harness__stream=stream)
    ran = project.run()

    assert ran.check("match")["hits"] == 19
    assert ran.check("match")["unscored"] == 0
    assert '"fault":"timeout"' in (project.folder(ran) / "harness/larger/calls.jsonl").read_text()


def test_a_stopped_run_is_not_held_by_a_stream_that_trickles(project, aws):
    aws.script = script(model_faults=[ModelFault(kinds=["trickle"], hang_seconds=120)])
    project.sign(harness__timeout_seconds=1)
    with project.spawn("run") as process:
        wait_until(lambda: aws.calls(*CALLS), process)
        assert project.cli("stop").code == 0
        _, said = process.communicate()

    assert process.returncode == 1
    assert "was stopped" in said


def lease_is_released(aws):
    s3 = aws.session(REGION).client("s3")
    (key,) = (item["Key"] for item in s3.list_objects_v2(Bucket=BUCKET)["Contents"] if "holder" in item["Key"])
    return b'"released": true' in s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()


def unhandled():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@contextmanager
def signalled_mid_call(start, number):
    """The process that `start` gives, with calls in flight, once it has taken the signal; and what ends them."""
    with ExitStack() as holding:
        held = holding.enter_context(replies_held(after=6))
        with start() as process:
            wait_until(lambda: len(held) == 4, process)
            process.send_signal(number)
            assert any("Waiting for the calls in flight" in line for line in process.stderr)
            yield process, holding.close


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_even_sent_twice_keeps_the_calls_in_flight_and_frees_the_lease(project, aws, name):
    aws.script = script()
    project.sign(aws__state="s3")
    start = partial(project.spawn, "run", preexec_fn=unhandled)
    with signalled_mid_call(start, signal.Signals[name]) as (process, release_replies):
        process.send_signal(signal.Signals[name])
        release_replies()
        said = process.stderr.read()

    assert process.returncode == 1
    assert "the same command goes on" in said
    assert lease_is_released(aws)
    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 20


PROGRAM = """
import sys
from orchestrator import Evaluation, Progress

class Noting(Progress):
    def note(self, message):
        print(message, file=sys.stderr)

try:
    Evaluation(progress=Noting()).run()
except KeyboardInterrupt:
    pass
"""


def test_a_program_without_a_handler_still_dies_of_sigterm_but_loses_nothing(project, aws):
    aws.script = script()
    project.sign()
    start = partial(subprocess.Popen, [sys.executable, "-c", PROGRAM], stderr=subprocess.PIPE, text=True)
    with signalled_mid_call(start, signal.SIGTERM) as (process, release_replies):
        release_replies()
        process.stderr.read()

    assert process.returncode == -signal.SIGTERM
    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 20


def test_an_interrupt_while_a_worker_is_starting_keeps_that_workers_call(project, aws, monkeypatch):
    start, holding = threading.Thread.start, ExitStack()

    def interrupted_start(thread):
        start(thread)
        if thread.name == "calls":
            wait_until(lambda: aws.calls(*CALLS))
            raise KeyboardInterrupt

    class Releasing(Progress):
        def note(self, message):
            if "calls in flight" in message:
                holding.close()

    aws.script = script()
    project.sign()
    monkeypatch.setattr(threading.Thread, "start", interrupted_start)
    holding.enter_context(replies_held())
    with holding, pytest.raises(KeyboardInterrupt):
        Evaluation(progress=Releasing()).run()

    (journal,) = project.root.glob("runs/*/harness/larger/calls.jsonl")
    assert len(journal.read_text().splitlines()) == 1
    assert len(aws.calls(*CALLS)) == 1


def test_a_program_keeps_its_own_handler_and_may_run_off_the_main_thread(project, aws):
    class Terminating(Progress):
        def note(self, message):
            signal.raise_signal(signal.SIGTERM)

    aws.script, heard = script(), []
    project.sign()
    with ThreadPoolExecutor() as pool:
        assert pool.submit(Evaluation().run).result().verdict.verdict == "GO"
    before = signal.signal(signal.SIGTERM, lambda number, _: heard.append(number))
    try:
        assert Evaluation(progress=Terminating()).run().verdict.verdict == "GO"
    finally:
        signal.signal(signal.SIGTERM, before)

    assert before == signal.SIG_DFL
    assert signal.SIGTERM in heard


def test_the_schedules_entry_point_asks_the_step_to_end_before_it_kills(tmp_path):
    step = (
        "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(open('kept', 'w').close())); "
        "print(flush=True); time.sleep(60)"
    )
    watcher = (
        "import signal, sys; from orchestrator.schedule import bootstrap; "
        "signal.signal(15, signal.default_int_handler); bootstrap._exit_code([sys.executable, '-c', sys.argv[1]], 60)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", watcher, step], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.terminate()

    assert (tmp_path / "kept").exists()
