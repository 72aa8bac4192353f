"""State in S3: what one machine stores, another finds."""

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Fault, Reply
from tests.project import BUCKET, CALLS, PROGRAMMATIC, REGION, WRONG, script
from tests.state.runners import STATE, keys, sign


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
