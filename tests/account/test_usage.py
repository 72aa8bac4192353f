"""`usage` against the sandbox's own metering, which shares no code with the journal."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest
from botocore.stub import Stubber

from orchestrator import Evaluation
from orchestrator.account.reconcile import STATISTICS, JobCalls, Traffic, reconcile
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.metering.cloudwatch import Statistic, Window, read_metrics
from orchestrator.sandbox import ModelFault, Reply
from tests.account.helpers import ACCOUNT, EVERYTHING, PAGING, client, denied
from tests.project import BUCKET, CALLS, LARGER, REGION, ROLE, history, script

TO_S3 = {"s3Config": {"bucketName": BUCKET, "keyPrefix": "logs"}}
TO_A_GROUP = {"cloudWatchConfig": {"logGroupName": "calls", "roleArn": ROLE}}
TOKENS = Reply(usage={"inputTokens": 1850, "outputTokens": 240})


def log_to(destination):
    client("bedrock").put_model_invocation_logging_configuration(loggingConfig=destination)


def usage(project, *run):
    outcome = project.cli("usage", "--json", *run)
    assert outcome.code == 0, outcome.err
    return outcome.json


def sums(found):
    return {line["metric"]: line for line in found["cloudwatch"]["profiles"][0]["lines"] if line["statistic"] == "Sum"}


@pytest.mark.parametrize("destination", [TO_S3, TO_A_GROUP])
def test_it_agrees_with_the_journal_through_throttles_retries_and_caching(project, aws, destination):
    faults = [ModelFault(kinds=["throttle"], times=5), ModelFault(kinds=["internal"], after=5, times=3)]
    aws.script = script(model_faults=faults)
    log_to(destination)
    project.write("system.j2", "Pick the parts.")
    project.rows(history(**{"written": 14, "photo (short)": 6}))
    project.configure(prompt__system="system.j2", prompt__cache=True, harness__attempts=9)
    project.run("--explore")
    aws.script = script(**PAGING)
    found = usage(project)
    lines = sums(found)
    assert {line["agreement"] for line in lines.values()} == {"agrees"}
    counts = [lines[name]["aws"] for name in ("Invocations", "InvocationThrottles", "InvocationServerErrors")]
    assert counts == [20, 5, 3]
    assert lines["CacheReadInputTokenCount"]["aws"] > 0 < lines["CacheWriteInputTokenCount"]["aws"]
    assert found["cloudwatch"]["region"]["InvocationThrottles"] == 5
    split = {line["category"]: (line["answers"], line["logged"]) for line in found["logs"]["lines"]}
    assert split == {"written": (14, 14), "photo (short)": (6, 6)}
    assert sum(line["errors"] for line in found["logs"]["lines"]) == 8
    assert found["discrepancies"] == []
    assert len(aws.calls("PutModelInvocationLoggingConfiguration")) == 1


@pytest.mark.parametrize("stream", [True, False])
def test_lost_replies_explain_what_aws_counts_over_the_journal(project, aws, stream):
    aws.script = script(model_faults=[ModelFault(rate=0.4, max_consecutive=1)], seed=3)
    log_to(TO_A_GROUP)
    project.configure(harness__stream=stream)
    project.run("--explore")
    found = usage(project)
    assert "whose reply was lost" in sums(found)["Invocations"]["why"]
    assert found["discrepancies"] == []


def test_jobs_inference_is_explained_and_a_planted_discrepancy_is_flagged(project, aws):
    aws.script = script()
    project.configure(**EVERYTHING)
    project.run("--explore")
    found = usage(project)
    line = sums(found)["Invocations"]
    assert line["ours"] == 20
    assert line["aws"] == 60
    assert line["agreement"] == "explained"
    assert "evaluation jobs' inference" in line["why"]
    assert found["discrepancies"] == []
    assert "judge's spend" in found["bill"]["notes"][-1]
    for metric, offset in (("Invocations", 1), ("Invocations", -3), ("InputTokenCount", 5000)):
        aws.script = script(metric_offsets={metric: offset})
        assert f"DISCREPANCY: larger, {metric}: AWS counts" in project.cli("usage").out


def test_a_run_counts_only_its_own_attempts(project, aws):
    aws.script = script()
    project.sign()
    first = project.run().json["run"]
    project.sign(candidates__second={"model": LARGER})
    project.run("--if-changed")
    assert len(aws.calls(*CALLS)) == 40
    found = usage(project)
    ours = {each["candidates"][0]: each["lines"][0]["ours"] for each in found["cloudwatch"]["profiles"]}
    assert ours == {"larger": 0, "second": 20}
    assert f"reused from {first}" in found["notes"][0]
    assert found["discrepancies"] == []
    assert sums(usage(project, first))["Invocations"]["agreement"] == "agrees"


def test_a_log_that_contradicts_the_journal_is_flagged_and_stray_files_are_passed_over(project, aws):
    aws.script = script()
    project.configure(aws__allowed_regions=[REGION, "ap-southeast-4"])
    run = project.run("--explore").json["run"]
    log_to(TO_S3)
    assert "The log lacks 20 answers" in project.cli("usage").out
    (journal,) = (project.root / "runs" / run).glob("harness/*/calls.jsonl")
    known = json.loads(journal.read_bytes().splitlines()[0])["request_id"]
    marks = {"requestMetadata": {"run": run, "candidate": "larger", "category": "phone"}}
    records = [
        {"requestId": known, "input": {"inputTokenCount": 99_999}, **marks},
        {"requestId": "unheard-of", "inferenceRegion": "us-east-1", **marks},
        {"requestId": "another-callers"},
    ]
    folder = f"logs/AWSLogs/{ACCOUNT}/BedrockModelInvocationLogs/{REGION}/{datetime.now(UTC):%Y/%m/%d/%H}"
    lines = gzip.compress("\n".join(map(json.dumps, records)).encode())
    for name, content in {
        "a.json.gz": lines,
        "again.json.gz": lines,
        "cut.json.gz": lines[:30],
        "data/b.json.gz": b"",
    }.items():
        client("s3").put_object(Bucket=BUCKET, Key=f"{folder}/{name}", Body=content)
    found = usage(project)
    assert "1 record or file could not be read." in found["logs"]["notes"]
    strangers, tokens, residency = found["discrepancies"]
    assert "1 call of this run that the journal lacks" in strangers
    assert known in tokens
    assert "us-east-1, outside aws.allowed_regions" in residency


def test_the_bill_is_shown_by_candidate_or_said_to_be_unknown_and_never_zero(project, aws):
    aws.script = script(TOKENS)
    project.configure(candidates={"Sonnet 4.5": {"model": LARGER, "usd_per_million": {"input": 3, "output": 15}}})
    project.run("--explore")
    (line,) = usage(project)["bill"]["lines"]
    assert line["harness_usd"] == pytest.approx(20 * 0.00915)
    assert line["billed_usd"] == pytest.approx(20 * (1850 * 3.3 + 240 * 16.5) / 1e6)
    for scripted, words in (
        ({"bill_arrived": False}, "The bill has not arrived"),
        ({"cost_tags_active": False}, "The tags are inactive"),
        ({"faults": [denied("*Cost*")]}, "The bill was not read"),
    ):
        aws.script = script(**scripted)
        bill = usage(project)["bill"]
        assert bill["lines"][0]["billed_usd"] is None
        assert words in bill["notes"][0]


def test_each_statistic_is_labelled_and_a_closed_source_spares_the_others(project, aws):
    aws.script = script(Reply(delay=0.004))
    project.run("--explore")
    text = project.cli("usage").out
    for words in ("SANDBOX", "p95, ms", "Output tokens a second", "It is not headroom", "Without ModelId", "is off"):
        assert words in text
    lines = usage(project)["cloudwatch"]["profiles"][0]["lines"]
    assert [(line["ours"], line["aws"]) for line in lines if line["metric"] == "InvocationLatency"] == [(4, 4)] * 2
    aws.script = script(faults=[denied("GetMetricData")])
    found = usage(project)
    assert "CloudWatch was not read" in found["cloudwatch"]["notes"][0]
    assert found["bill"]["lines"][0]["billed_usd"]


def test_metrics_that_have_not_arrived_are_unknown_and_no_discrepancy(project, aws):
    aws.script = script()
    run = project.run("--explore").json["run"]
    (journal,) = (project.root / "runs" / run).glob("harness/*/calls.jsonl")
    earlier = {"started_at": (datetime.now(UTC) - timedelta(days=20)).isoformat()}
    moved = [json.dumps(json.loads(line) | earlier) for line in journal.read_bytes().splitlines()]
    journal.write_text("\n".join(moved))
    found = usage(project)
    assert {(line["aws"], line["agreement"]) for line in sums(found).values()} == {(None, "not compared")}
    assert found["discrepancies"] == []
    assert found["cloudwatch"]["region"] is None
    assert aws.calls("GetMetricData")[-1].params["MetricDataQueries"][0]["MetricStat"]["Period"] % 300 == 0


def test_a_run_in_another_account_is_refused(project, aws):
    aws.script = script()
    project.run("--explore")
    aws.script = script(account="111111111111")
    outcome = project.cli("usage")
    assert outcome.code == 2
    assert "is in account 000000000000" in outcome.err


def test_a_partial_result_is_joined_over_pages_and_refused_if_it_stays_partial():
    aws, total, now = Aws(None, REGION), Statistic("Invocations"), datetime.now(UTC)

    def page(status, **more):
        return {"MetricDataResults": [{"Id": "q0", "Values": [2.0], "StatusCode": status}], **more}

    with Stubber(aws.client("cloudwatch")) as stub:
        for reply in (page("PartialData", NextToken="more"), page("Complete"), page("PartialData")):
            stub.add_response("get_metric_data", reply)
        assert read_metrics(aws, Window.around(now, now), "m", [total]) == {total: [2, 2]}
        with pytest.raises(AwsError, match="did not come back whole"):
            read_metrics(aws, Window.around(now, now), "m", [total])


def test_tokens_that_cloudwatch_has_no_point_for_are_unknown_beside_calls_that_it_has(project, aws):
    aws.script = script()
    project.run("--explore")
    attempts = Evaluation().folder().load().attempts["larger"]
    points = {statistic: [] for statistic in STATISTICS}
    points |= {Statistic("Invocations"): [20.0], Statistic("InvocationLatency"): [900.0]}

    lines = reconcile(Traffic(own=attempts, others=(), jobs=JobCalls(), max_tokens=100), points, grain=60)

    shown = {line.metric: (line.aws, line.agreement) for line in lines}
    assert shown["InputTokenCount"] == shown["OutputTokenCount"] == (None, "differs")
    assert shown["Output tokens a second"][0] is None
    assert shown["InvocationThrottles"] == (0, "agrees")


def test_calls_whose_replies_were_all_lost_did_not_cost_nothing(project, aws):
    aws.script = script(model_faults=[ModelFault(kinds=["drop"], rate=1)])
    project.configure(harness__attempts=1, candidates__larger__usd_per_million={"input": 3, "output": 15})
    project.run("--explore")
    bill = usage(project)["bill"]
    assert bill["lines"][0]["harness_usd"] is None
    assert any("whose reply was lost" in note for note in bill["notes"])
