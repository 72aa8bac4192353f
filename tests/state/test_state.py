"""State in S3: runners on several machines, each a folder of its own, share one bucket."""

import json
import shutil
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator import Evaluation, EvaluationError, Progress
from orchestrator.records.looks import Look, LookFile
from orchestrator.records.rows import Ledger
from orchestrator.sandbox import Fault, Reply
from orchestrator.sandbox.http.sessions import loader
from orchestrator.state import access, lease, merging
from tests.project import BUCKET, CALLS, PROGRAMMATIC, REGION, WRONG, Project, history, script

STATE = "bedrock-eval/trial/state/"
LEASE = "bedrock-eval/trial/lease/holder.json"
SLOW_JOBS = {**PROGRAMMATIC, "poll_seconds": 0.1}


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


def keys(s3, prefix=STATE):
    return [item["Key"] for item in s3.list_objects_v2(Bucket=BUCKET, Prefix=prefix).get("Contents", [])]


def stored(s3, key):
    return json.loads(s3.get_object(Bucket=BUCKET, Key=key)["Body"].read())


def sign(project, by="Service manager"):
    """Through the API, which spares the command's simulation of error rates."""
    project.configure()
    return Evaluation(project.root / "evaluation.yaml").sign(by=by)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def take_over(s3):
    claim = {"holder": "another", "place": "depot-7", "seconds": 600}
    s3.put_object(Bucket=BUCKET, Key=LEASE, Body=json.dumps(claim).encode())


def test_an_empty_disk_reuses_and_compares_and_fetches_only_the_runs_it_needs(first, aws, elsewhere):
    sign(first)
    oldest, latest = first.run().json["run"], first.run().json["run"]
    second = elsewhere()
    aws.requests.clear()

    again = second.run("--if-changed")

    assert again.code == 0
    assert aws.calls(*CALLS) == []
    fetched = {request.key.rpartition("/")[2] for request in aws.calls("GetObject") if oldest in request.key}
    assert fetched == {"run.json", "verdict.json", "ending.json"}
    assert second.cli("compare", "--json").json["reference"] == latest
    assert second.cli("compare", latest, oldest, "--json").json["paired"]
    assert elsewhere("third").cli("status").code == 0
    assert second.cli("report", f"runs/{oldest}", "--format", "markdown").code == 0


def test_an_acceptance_on_one_machine_gates_a_run_on_another(first, aws, elsewhere):
    first.configure(criterion__checks=[{"metric": "match", "at_least": 0.1, "no_regression": "overall"}])
    sign(first)
    accepted = first.run().json["run"]
    assert first.cli("accept", accepted, "--by", "Service manager").code == 0
    second = elsewhere()
    second.write("user.j2", "Worse: {{ text }}")
    aws.script = script(Reply(prompt="<written", text=WRONG))

    worse = second.run("--if-changed")

    assert worse.code == 3
    assert worse.json["accepted"] == "larger"
    assert second.cli("compare", "--json").json["reference"] == accepted


def test_marks_pass_between_machines_that_have_only_summaries(first, aws, elsewhere, monkeypatch):
    first.configure(criterion__checks=[{"metric": "human.correct", "at_least": 0.8}])
    sign(first)
    origin = first.run().json["run"]
    Evaluation().export_review(sheet := first.root / "sheet.csv")
    elsewhere()
    assert Evaluation().run(if_changed=True).verdict.verdict == "INCONCLUSIVE"
    sheet.write_bytes(sheet.read_bytes().replace(b",,\r\n", b",yes,\r\n"))
    elsewhere("third")

    marked = Evaluation().import_review(sheet).verdict

    assert marked.run == origin
    assert marked.verdict == "GO"
    assert elsewhere("fourth").run("--if-changed").code == 0
    monkeypatch.chdir(first.root)
    assert [run.state for run in Evaluation().runs()] == ["GO"] * 3
    assert len(aws.calls(*CALLS)) == 20


def test_summaries_of_runs_that_the_bucket_no_longer_has_block_no_run(first, aws, elsewhere):
    sign(first)
    first.run()
    second = elsewhere()
    assert second.cli("status").code == 0
    second.configure(aws__state="local")
    assert "Only the summary" in second.run().err
    second.configure(aws__state="s3")
    assert second.cli("cleanup", "--yes", "--state").code == 0

    assert second.run().code == 0


def test_another_prefix_does_not_end_the_regression_gate_unseen(first, aws, elsewhere):
    first.configure(criterion__checks=[{"metric": "match", "at_least": 0.1, "no_regression": "overall"}])
    sign(first)
    first.run()
    second = elsewhere()
    assert second.cli("status").code == 0
    second.configure(aws__prefix="moved")

    refused = second.run()

    assert refused.code == 1
    assert "Only the summary" in refused.err


def test_a_journal_that_is_cut_on_disk_is_taken_back_from_the_bucket(first, aws, elsewhere):
    sign(first)
    journal = first.folder(first.run()) / "harness/larger/calls.jsonl"
    whole = journal.read_bytes()
    journal.write_bytes(whole[: len(whole) // 4])

    assert first.cli("sample").code == 0
    assert journal.read_bytes() == whole
    assert elsewhere().run("--if-changed").code == 0
    assert len(aws.calls(*CALLS)) == 20


def test_cleanup_spares_a_job_whose_results_another_machine_has_yet_to_fetch(first, aws, elsewhere):
    first.configure(jobs=PROGRAMMATIC, harness=None)
    sign(first)
    aws.script = script(job_seconds=600)
    first.run("--detach")
    aws.finish_jobs()

    refused = elsewhere().cli("cleanup", "--yes")

    assert refused.code == 1
    assert "has yet to fetch its results" in refused.out
    assert not aws.calls("BatchDeleteEvaluationJob", "DeleteObjects")


def test_a_runner_killed_mid_poll_is_finished_by_another_with_no_second_job(first, aws, elsewhere):
    first.configure(jobs=SLOW_JOBS, aws__lease_seconds=1)
    sign(first)
    aws.script = script(job_seconds=600)
    with first.spawn("run") as runner:
        until(lambda: aws.calls("GetEvaluationJob"))
        runner.kill()
    aws.finish_jobs()
    second, outcomes = elsewhere(), []

    until(lambda: outcomes.append(second.run()) or outcomes[-1].code != 1)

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
        until(lambda: aws.calls("GetEvaluationJob") and (one.poll(), two.poll()) != (None, None))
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


def test_stop_from_another_machine_ends_a_working_runner_and_its_job(first, aws, elsewhere):
    first.configure(jobs=SLOW_JOBS, harness=None)
    sign(first)
    aws.script = script(job_seconds=600)
    with first.spawn("run") as runner:
        until(lambda: aws.calls("GetEvaluationJob"))
        assert elsewhere().cli("stop").code == 0
        _, said = runner.communicate(timeout=60)

    assert runner.returncode == 1
    assert "was stopped" in said
    assert len(aws.calls("StopEvaluationJob")) == 1
    assert len(aws.calls("CreateEvaluationJob")) == 1


def test_ctrl_c_stores_the_calls_made_and_frees_the_lease(first, aws, elsewhere):
    class Impatient(Progress):
        def calls(self, candidate, done, total):
            if done == 8:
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


def test_a_silent_runner_keeps_its_lease(first, aws, elsewhere):
    first.configure(aws__lease_seconds=1)
    with Evaluation(first.root / "evaluation.yaml").connected() as connected, access.changing(*connected):
        time.sleep(2.2)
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


def test_a_signature_from_git_and_a_look_from_the_bucket_are_both_kept(first, s3, elsewhere):
    first.configure(sample={"size": 20, "holdout": 20, "seed": 1})
    first.rows(history(written=40, phone=20))
    sign(first)
    second = elsewhere()
    assert second.run("--holdout").json["first_look"] is True
    first.configure(aws__state="local")
    sign(first, by="Finance lead")
    third = elsewhere("third")
    shutil.copytree(first.root / "signatures", third.root / "signatures")
    third.configure(aws__state="s3")

    assert third.run("--holdout").json["first_look"] is False

    signers = [signature["by"] for signature in stored(s3, f"{STATE}signatures/signature.json")["signatures"]]
    assert signers == ["Service manager", "Finance lead"]
    assert len(stored(s3, f"{STATE}signatures/looks.json")["looks"]) == 2


def test_an_old_checkout_brings_back_neither_its_signature_nor_its_rows(first, s3, tmp_path):
    first.rows(history(written=40, phone=20))
    sign(first)
    old = shutil.copytree(first.root, tmp_path / "old")
    first.configure(sample__seed=2)
    assert first.cli("sample", "--redraw").code == 0
    sign(first, by="Finance lead")
    signed = first.cli("sample", "--json").json["hash"]
    for folder in ("signatures", "samples"):
        shutil.copytree(old / folder, first.root / folder, dirs_exist_ok=True)

    now = first.cli("sample", "--json").json

    assert now["hash"] == signed
    assert now["signed"] is True
    assert stored(s3, f"{STATE}signatures/signature.json")["signatures"][-1]["by"] == "Finance lead"


def test_a_runner_that_comes_back_takes_the_finished_run_and_sets_its_own_work_aside(
    first, aws, elsewhere, monkeypatch
):
    first.configure(jobs=PROGRAMMATIC, harness=None)
    sign(first)
    aws.script = script(job_seconds=600)
    run = first.run("--detach").json["run"]
    unstored = first.root / "runs" / run / "programmatic" / "larger" / "jobs.jsonl"
    unstored.write_bytes(unstored.read_bytes() + b"never stored\n")
    aws.finish_jobs()
    second = elsewhere()
    assert second.run().code == 0
    monkeypatch.chdir(first.root)

    assert first.cli("sample").code == 0

    assert first.cli("status", "--json").json[0]["state"] == "GO"
    assert unstored.read_bytes() == (second.root / unstored.relative_to(first.root)).read_bytes()
    (aside,) = (first.root / "runs" / ".superseded").rglob("jobs.jsonl")
    assert aside.read_bytes().endswith(b"never stored\n")


def test_runs_made_before_the_move_to_s3_go_up_even_after_a_broken_first_try(first, aws, s3, elsewhere):
    first.configure(aws__state="local")
    sign(first)
    run = first.run().json["run"]
    first.configure(aws__state="s3")
    aws.script = script(faults=[Fault(operation="PutObject", key="ending.json", code="AccessDenied")])
    assert first.cli("sample").code == 1
    assert f"{STATE}runs/{run}/run.json" not in keys(s3)
    (first.root / "runs" / run / ".mirror.json").unlink()
    aws.script = script()

    assert first.cli("sample").code == 0

    assert elsewhere().cli("report", "--format", "markdown").code == 0


def test_keys_in_the_bucket_write_nothing_outside_the_run(first, s3, elsewhere, tmp_path):
    sign(first)
    run = first.run().json["run"]
    for key in ("../../../stray", f"{tmp_path}/stray", "..\\..\\stray", "C:stray", "./../stray", "reviews/"):
        s3.put_object(Bucket=BUCKET, Key=f"{STATE}runs/{run}/{key}", Body=b"x")
    s3.put_object(Bucket=BUCKET, Key=f"{STATE}runs/../stray", Body=b"x")
    s3.put_object(Bucket=BUCKET, Key=f"{STATE}stops/../stray", Body=b"x")
    assert sum("stray" in key for key in keys(s3)) == 7

    assert elsewhere().cli("report").code == 0

    assert list(tmp_path.rglob("*stray*")) == []


def test_sandbox_runs_and_acceptances_stay_out_of_a_real_bucket(first, aws, s3):
    first.configure(aws__state="local")
    sign(first)
    simulated = first.run().json["run"]
    first.cli("accept", simulated, "--by", "Service manager")
    aws.script = script(account="111122223333")
    first.configure(aws={"region": REGION, "bucket": "real", "role_arn": aws.provision(REGION, "real"), "state": "s3"})

    real = first.run("--if-changed").json

    assert real["sandbox"] is False
    assert real["accepted"] is None
    held = [item["Key"] for item in s3.list_objects_v2(Bucket="real", Prefix=STATE)["Contents"]]
    assert any(real["run"] in key for key in held)
    assert not any(simulated in key for key in held)
    for name in ("signature.json", "looks.json"):
        assert simulated.encode() not in s3.get_object(Bucket="real", Key=f"{STATE}signatures/{name}")["Body"].read()
    assert simulated in (first.root / "signatures" / "trial" / "signature.json").read_text()


@pytest.mark.parametrize(
    ("content", "code", "words"), [(b"{", 1, "is damaged"), (b'{"format": 99}', 2, "a later version")]
)
def test_an_unreadable_record_in_the_bucket_is_named_and_left_alone(first, s3, content, code, words):
    s3.put_object(Bucket=BUCKET, Key=f"{STATE}signatures/looks.json", Body=content)

    refused = first.cli("sample")

    assert refused.code == code
    assert f"s3://{BUCKET}/{STATE}signatures/looks.json" in refused.err
    assert words in refused.err
    assert keys(s3) == [f"{STATE}signatures/looks.json"]


def test_a_missing_bucket_says_how_to_make_it(first):
    first.configure(aws__bucket="not-made-yet")
    assert "no such bucket. `bedrock-eval setup` makes one" in first.cli("sample").err


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "ab"]), st.integers(0, 5)), max_size=8))
def test_merging_keeps_every_look_and_each_copys_order_whatever_the_clocks_say(entries):
    start = Look(run="", at=datetime(2027, 1, 1, tzinfo=UTC), slice="holdout", sandbox=False, variants={})
    looks = [
        (held, replace(start, run=str(n), number=n, at=start.at + timedelta(days)))
        for n, (held, days) in enumerate(entries)
    ]
    a, b = (LookFile(looks=tuple(look for held, look in looks if side in held)) for side in "ab")

    merged = merging.merged_looks(a, b)

    assert len(merged.looks) == len(entries)
    for copy in (a, b):
        assert tuple(look for look in merged.looks if look in copy.looks) == copy.looks
        assert merging.merged_looks(copy, merged) == merged == merging.merged_looks(merged, copy)


def test_a_text_that_one_machine_worked_on_is_held_out_nowhere():
    merged = merging.merged_ledgers(Ledger(working=("a",), holdout=("b", "c")), Ledger(working=("b",), holdout=("d",)))
    assert merged == Ledger(working=("a", "b"), holdout=("c", "d"))
