"""What one execution does with a publication. These need no SDK."""

import json
import zipfile
from dataclasses import replace

from orchestrator import Evaluation
from orchestrator.sandbox import Fault, Reply
from orchestrator.schedule import publication, step
from tests.photos import photo
from tests.project import BOTH, BUCKET, CALLS, LARGER, REGION, WRONG, history, script


def test_a_publication_holds_no_history_and_counts_as_no_change(scheduled, aws, archive, execute):
    scheduled.run()
    published = archive()

    assert execute(published)["verdict"] == "GO"

    assert aws.calls(*CALLS) == []
    assert scheduled.cli("compare", "--json").json["candidates"][0]["settings"] == []
    with zipfile.ZipFile(published) as opened:
        tables = [opened.read(name) for name in opened.namelist() if name.endswith(".csv")]
    assert tables == [(scheduled.root.parent / "parts.csv").read_bytes()]


def test_an_execution_sends_the_photos_that_were_signed(scheduled, aws, archive, execute):
    (scheduled.root.parent / "a.png").write_bytes(photo())
    scheduled.rows([row | {"photo": scheduled.root.parent / "a.png"} for row in history(written=14, phone=6)])
    scheduled.configure(history__columns__images="photo", history__files_folder="..")
    scheduled.cli("sample", "--redraw")
    scheduled.sign()
    published = archive()
    (scheduled.root.parent / "a.png").unlink()

    assert execute(published)["verdict"] == "GO"
    assert "image" in aws.calls(*CALLS)[0].params["messages"][0]["content"][0]


def test_several_candidates_need_an_acceptance_which_then_decides(scheduled, aws, archive, execute):
    scheduled.configure(candidates=BOTH)
    refused = scheduled.cli("schedule", "publish")
    assert refused.code == 2
    assert "bedrock-eval accept" in refused.err
    aws.script = script(Reply(model="nova-lite", text=WRONG))
    assert scheduled.run().json["verdict"] == "GO"
    scheduled.cli("accept", "latest", "--by", "Service manager", "--candidate", "cheaper", "--reason", "Price")

    assert execute(archive())["verdict"] == "NO-GO"


def test_a_go_fails_the_pipeline_until_it_is_final_and_the_bucket_remembers_why(scheduled, aws, archive, execute):
    scheduled.rows(history(written=42, phone=18))
    scheduled.configure(sample__holdout=20)
    scheduled.cli("sample", "--redraw")
    scheduled.sign()
    published = archive()

    outcome = execute(published)
    assert outcome["verdict"] == "GO (not final)"
    assert "run --holdout" in outcome["message"]
    assert len(aws.calls("Publish")) == 1
    assert scheduled.run("--holdout").code == 0
    assert execute(published)["verdict"] == "GO"


def test_a_notice_is_repeated_only_if_it_could_not_be_sent(aws, archive, execute):
    aws.script = script(Reply(text=WRONG), faults=[Fault(operation="Publish", times=1)])
    published = archive()

    assert "Publish failed" in execute(published)
    assert execute(published)["verdict"] == "NO-GO"
    assert len(aws.calls("Publish")) == 1
    assert execute(published)["verdict"] == "NO-GO"
    assert len(aws.calls("Publish")) == 0


def test_the_topic_is_told_once_when_the_model_gets_its_last_dates(scheduled, aws, archive, execute):
    scheduled.configure(candidates={"larger": {"model": LARGER}})
    aws.script = script(today="2026-10-07")
    published = archive()
    execute(published)
    assert not aws.calls("Publish")
    aws.script = script(today="2026-10-08")

    assert execute(published)["verdict"] == "GO"

    (notice,) = aws.calls("Publish")
    assert "Legacy from 2026-10-08, end of life on 2027-04-08" in notice.params["Message"]
    assert not aws.calls(*CALLS)
    execute(published)
    assert not aws.calls("Publish")


def test_a_candidate_that_aws_would_not_run_fails_the_step(aws, archive, execute):
    aws.script = script(unentitled_models=["sonnet"])
    assert "NOT-EVALUATED" in execute(archive())


def test_a_publication_by_another_version_is_refused(aws, archive, execute, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(publication, "VERSION", "99.0")
        published = archive()

    assert "schedule update" in execute(published)


def test_a_long_list_of_failed_checks_fits_the_fail_step(scheduled, aws):
    aws.script = script(Reply(text=WRONG))
    verdict = Evaluation().run().verdict
    candidate = verdict.candidates["larger"]
    checks = tuple(replace(candidate.checks[0], category=f"catégorie {n} 水泵") for n in range(500))
    long = replace(verdict, candidates={"larger": replace(candidate, checks=checks, reason="é" * 5000)})
    limit = aws.session(REGION).client("sagemaker").meta.service_model.shape_for("FailStepMetadata")

    message = step.outcome_of(long).message

    assert len(message.encode()) <= limit.members["ErrorMessage"].metadata["max"]
    assert "Failed (500): match in catégorie 0 水泵; " in message


def test_a_damaged_record_of_the_last_verdict_is_written_anew(aws, archive, execute):
    key, s3 = "bedrock-eval/trial/schedule/last-outcome.json", aws.session(REGION).client("s3")
    s3.put_object(Bucket=BUCKET, Key=key, Body=b"{")

    assert execute(archive())["verdict"] == "GO"

    assert json.loads(s3.get_object(Bucket=BUCKET, Key=key)["Body"].read())["verdict"] == "GO"
