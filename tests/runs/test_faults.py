"""Kills, interrupts and full disks: nothing paid for is lost, and no verdict comes from part of a run."""

import errno
import os
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from orchestrator import Evaluation
from orchestrator.common.files import Journal
from orchestrator.records.calls import Attempt
from orchestrator.sandbox import Fault, ModelFault, Reply
from tests.project import BOTH, CALLS, JUDGE, JUDGED, PROGRAMMATIC, WRONG, criterion, history, script
from tests.waiting import replies_held, wait_until

posix = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")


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
    for _ in range(10):
        enough = len(aws.calls(*CALLS)) + 15
        with replies_held(after=19), project.spawn("run") as process:
            wait_until(lambda enough=enough: len(aws.calls(*CALLS)) >= enough, process)
            process.kill()
    assert len(list(project.root.glob("runs/*/verdict.json"))) == 1
    rough = project.run()

    assert rough.json["candidates"]["larger"]["checks"] == clean.json["candidates"]["larger"]["checks"]
    texts = [
        {a.row: a.text for a in Journal(path, Attempt).read() if not a.fault}  # A kill can tear a line.
        for path in project.root.glob("runs/*/harness/larger/calls.jsonl")
    ]
    assert len(texts[0]) == 200
    assert texts[0] == texts[1]
    assert len(aws.calls(*CALLS)) - len(answered(aws)) >= 30
    assert 200 <= len(answered(aws)) <= 200 + 10 * project.settings["harness"]["concurrency"]


@posix
def test_ctrl_c_in_the_harness_keeps_the_calls_in_flight(project, aws):
    aws.script = script()
    project.sign()
    with ExitStack() as holding:
        held = holding.enter_context(replies_held(after=6))
        with project.spawn("run", preexec_fn=interruptible) as process:
            wait_until(lambda: len(held) == 4, process)
            process.send_signal(signal.SIGINT)
            assert any("Waiting for the calls in flight" in line for line in process.stderr)
            holding.close()
            said = process.stderr.read()

    assert process.returncode == 1
    assert "Interrupted" in said
    assert "Traceback" not in said
    assert not list(project.root.glob("runs/*/verdict.json"))
    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 20


@posix
def test_ctrl_c_while_polling_names_the_running_jobs_and_how_to_stop_them(project, aws):
    aws.script = script(job_seconds=600)
    project.sign(harness=None, jobs=PROGRAMMATIC)
    with (
        replies_held(operations=["GetEvaluationJob"]) as held,
        project.spawn("run", preexec_fn=interruptible) as process,
    ):
        wait_until(lambda: held, process)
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
            if place not in failed and not tripped:
                failed.add(place)
                tripped.append(place)
                raise trouble
        return real_open(path, mode, *arguments, **options)

    for _ in range(60):
        writes, tripped = [], []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "open", failing_open)
            ran = project.run()
        if ran.code != 1:
            break
        lost_calls += isinstance(trouble, KeyboardInterrupt) and tripped[0][1] == ".jsonl"
        assert not list(project.root.glob("runs/*/verdict.json"))

    assert ran.code == 0
    assert ran.check("match")["hits"] == 3
    assert len(failed) > 10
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

    stored = "".join(path.read_text() for path in project.root.rglob("*") if path.is_file())
    assert refused.code == 1
    assert ran.code == 0
    assert not [secret for secret in secrets.values() if secret in stored + refused.err + ran.err + ran.out]


def test_without_credentials_the_message_says_to_sign_in(project, monkeypatch):
    project.sign()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    ran = project.run()

    assert ran.code == 1
    assert "Sign in again" in ran.err


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def failing_phone(project, aws, **blocks):
    """An evaluation that passes overall and fails the phone floor."""
    aws.script = script(Reply(prompt="<phone 0>", text=WRONG), Reply(prompt="<phone 1>", text=WRONG))
    project.sign(**blocks)


def test_editing_the_rows_of_an_unfinished_run_gives_no_go_and_costs_nothing(project, aws):
    failing_phone(project, aws, jobs=PROGRAMMATIC)
    folder = project.folder(project.run())
    (folder / "verdict.json").unlink()
    edit(folder / "sample.json", '"exempt": false', '"exempt": true')

    assert project.cli("report", folder).code == 2
    assert project.run().code == 3
    assert len(aws.calls(*CALLS, "CreateEvaluationJob")) == 21


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ([("config.json", ": 0.8,", ": 0.5,")], "each_category_at_least: 0.8 -> 0.5"),
        ([("config.json", ": 0.8,", ": 0.5,"), ("run.json", ": 0.8\n", ": 0.5\n")], "the signature in run.json"),
        ([("sample.json", '"exempt": false', '"exempt": true')], "the rows in sample.json"),
    ],
)
def test_a_finished_run_is_decided_again_only_on_what_was_signed(project, aws, edits, words):
    failing_phone(project, aws)
    folder = project.folder(project.run())
    for name, old, new in edits:
        edit(folder / name, old, new)

    refused = project.cli("report")

    assert refused.code == 2
    assert words in refused.err


@pytest.mark.parametrize(("gate", "code"), [({}, 0), ({"no_regression": "overall"}, 1)])
def test_a_damaged_earlier_run_stops_a_new_one_only_if_a_check_depends_on_it(project, aws, gate, code):
    aws.script = script()
    project.sign(jobs=PROGRAMMATIC, criterion=criterion({"metric": "match", "at_least": 0.9, **gate}))
    (project.folder(project.run()) / "programmatic/larger/part-1.output.jsonl").write_bytes(b'{"inputRec')

    ran = project.run("--if-changed")

    assert ran.code == code
    assert "cannot be read" in ran.err
    assert len(aws.calls("CreateEvaluationJob")) == 1
    assert project.run("--explore").code == 5


def test_an_edited_acceptance_is_refused_until_someone_accepts_again(project, aws):
    aws.script = script(Reply(model="claude", text=WRONG))
    project.sign(candidates=BOTH)
    project.run()
    project.cli("accept", "latest", "--by", "Manager", "--candidate", "larger", "--reason", "Contract")
    edit(project.root / "signatures/trial/signature.json", '"candidate": "larger"', '"candidate": "cheaper"')

    refused = project.run()

    assert refused.code == 2
    assert "was edited" in refused.err
    assert project.cli("accept", "latest", "--by", "Manager").code == project.run("--if-changed").code == 0


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize(
    ("name", "calls"), [("harness/larger/calls.jsonl", 30), ("programmatic/larger/part-1.output.jsonl", 20)]
)
def test_what_a_run_folder_has_lost_is_made_good_and_nothing_else_is_paid_for(project, aws, name, calls, finished):
    aws.script = script()
    bars = [{"metric": metric, "at_least": 0.9} for metric in ("match", "programmatic.Accuracy")]
    project.sign(jobs=PROGRAMMATIC, criterion=criterion(*bars))
    folder = project.folder(project.run())
    (folder / name).write_bytes(b"".join((folder / name).read_bytes().splitlines(keepends=True)[:10]))
    if not finished:
        (folder / "verdict.json").unlink()

    ran = project.run(*["--if-changed"] * finished)

    assert ran.code == 0
    assert len(aws.calls(*CALLS)) == calls
    assert len(aws.calls("CreateEvaluationJob")) == 1


def test_a_signature_saved_again_by_notepad_and_a_name_from_an_ascii_locale_both_stand(project, aws):
    aws.script = script()
    assert "Signed by Zoë" in project.cli("sign", "--by", "Zoë".encode().decode("ascii", "surrogateescape")).out
    path = project.root / "signatures/trial/signature.json"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")

    assert project.run().code == 0


@pytest.mark.parametrize("name", ["harness/larger/calls.jsonl", "programmatic/larger/part-1.output.jsonl"])
def test_a_finished_run_opens_with_windows_line_ends_and_not_with_a_line_gone(project, aws, name):
    failing_phone(project, aws, jobs=PROGRAMMATIC)
    path = project.folder(project.run()) / name
    lines = path.read_bytes().splitlines()
    path.write_bytes(b"\r\n".join([*lines, b""]))
    assert "NO-GO" in project.cli("report").out

    path.write_bytes(b"\n".join(lines[1:]))
    refused = project.cli("report")

    assert refused.code == 2
    assert f"larger's {name.partition('/')[0]} evidence" in refused.err


@pytest.mark.parametrize(("name", "content"), [("config.json", None), ("sample.json", None), ("sample.json", b"{")])
def test_an_unfinished_run_that_has_lost_its_rows_or_settings_costs_nothing(project, aws, name, content):
    aws.script = script()
    project.sign()
    folder = project.folder(project.run())
    for gone in ("verdict.json", name):
        (folder / gone).unlink()
    if content:
        (folder / name).write_bytes(content)

    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 20


def test_a_judges_scores_never_stand_beside_answers_that_it_did_not_see(project, aws):
    aws.script = script(job_seconds=600)
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    project.sign(jobs=JUDGED, criterion=criterion({"metric": "judge.Correctness", "at_least": 0.9}))
    first = project.folder(project.run("--detach"))
    aws.finish_jobs()
    shutil.rmtree(first / "harness")
    aws.script = script(Reply(text=WRONG))

    ran = project.run()
    assert ran.code == 3
    assert ran.check("judge.Correctness")["unscored"] == 0

    edit(project.folder(ran) / "harness/larger/calls.jsonl", "PUMP-9", "SEAL-1")
    (check,) = Evaluation().findings().verdict.candidates["larger"].checks
    assert check.unscored == 20


def test_an_accepted_run_that_is_damaged_leaves_the_gate_open_until_another_is_accepted(project, aws):
    aws.script = script()
    project.sign(criterion=criterion({"metric": "match", "no_regression": "overall", "at_least": 0.9}))
    accepted = project.folder(project.run())
    assert project.cli("accept", "latest", "--by", "Manager").code == 0
    (accepted / "harness/larger/calls.jsonl").write_bytes(b"")

    assert project.run().code == 4
    assert project.cli("accept", "latest", "--by", "Manager", "--candidate", "larger", "--reason", "Lost").code == 0
    assert project.run("--if-changed").code == 0
