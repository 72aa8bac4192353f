"""What AWS's own metrics, logs, bill and quotas say of the calls served."""

import gzip
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from orchestrator.sandbox import ACCOUNT, ModelFault, Quota, Reply
from tests.sandbox.driver import BUCKET, LITE, REGION, ROW, SONNET, refusal

DAY = timedelta(days=1)


def metric(driver, name, stat="Sum", model_id=None):
    dimensions = [{"Name": "ModelId", "Value": model_id}] if model_id else []
    series = {"Namespace": "AWS/Bedrock", "MetricName": name, "Dimensions": dimensions}
    now = datetime.now(UTC)
    (result,) = driver.client("cloudwatch").get_metric_data(
        MetricDataQueries=[{"Id": "m", "MetricStat": {"Metric": series, "Period": 3 * 86400, "Stat": stat}}],
        StartTime=now - DAY,
        EndTime=now + DAY,
    )["MetricDataResults"]
    return result["Values"]


def bill(driver):
    now = datetime.now(UTC)
    days = driver.client("ce").get_cost_and_usage(
        TimePeriod={"Start": f"{now - DAY:%Y-%m-%d}", "End": f"{now + DAY:%Y-%m-%d}"},
        Granularity="DAILY",
        Metrics=["UnblendedCost"],
        GroupBy=[{"Type": "TAG", "Key": "candidate"}],
    )["ResultsByTime"]
    return {g["Keys"][0]: float(g["Metrics"]["UnblendedCost"]["Amount"]) for day in days for g in day["Groups"]}


def test_metrics_count_calls_and_job_inference_and_keep_errors_apart(driver, play):
    play(model_faults=[ModelFault(kinds=["throttle"], times=1)], replies=[Reply(prompt="slow", delay=0.02)])
    arn = driver.profile()
    short = arn.rpartition("/")[2]
    refusal(driver.converse, model=arn)
    refusal(driver.converse, model="nonsense")
    driver.converse("slow", arn)
    driver.job([ROW] * 3, model=arn)
    assert metric(driver, "Invocations", model_id=short) == [4]
    assert metric(driver, "InvocationThrottles", model_id=short) == [1]
    assert metric(driver, "InvocationClientErrors", model_id=short) == []
    assert metric(driver, "InvocationClientErrors") == [1]
    assert [metric(driver, "InvocationLatency", stat) for stat in ("p50", "p95")] == [[0], [20]]
    listed = driver.client("cloudwatch").list_metrics(MetricName="Invocations", Dimensions=[{"Name": "ModelId"}])
    assert [each["Dimensions"][0]["Value"] for each in listed["Metrics"]] == [short]
    play(metric_offsets={"Invocations": 5})
    assert metric(driver, "Invocations", model_id=short) == [9]


def test_calls_are_logged_to_both_destinations_once_logging_is_on(driver):
    bedrock = driver.client("bedrock")
    driver.converse("unlogged")
    assert "loggingConfig" not in bedrock.get_model_invocation_logging_configuration()
    bedrock.put_model_invocation_logging_configuration(
        loggingConfig={
            "s3Config": {"bucketName": BUCKET, "keyPrefix": "logs"},
            "cloudWatchConfig": {"logGroupName": "bedrock", "roleArn": driver.role},
        }
    )
    ids = [driver.converse(requestMetadata={"run": run})["ResponseMetadata"]["RequestId"] for run in ("a", "b")]

    folder = f"logs/AWSLogs/{ACCOUNT}/BedrockModelInvocationLogs/{REGION}/"
    files = driver.files(folder)
    assert files.pop(f"{folder}amazon-bedrock-logs-permission-check") == b""
    assert all(re.fullmatch(r"\d{4}(/\d\d){3}/\w+\.json\.gz", key.removeprefix(folder)) for key in files)
    records = [json.loads(line) for body in files.values() for line in gzip.decompress(body).splitlines()]
    assert [record["requestId"] for record in records] == ids
    found = driver.client("logs").filter_log_events(
        logGroupName="bedrock", filterPattern='{ $.requestMetadata.run = "b" }'
    )
    assert [json.loads(event["message"]) for event in found["events"]] == records[1:]


def test_the_bill_follows_the_profiles_tag_once_it_is_active_and_has_arrived(driver, play):
    play(replies=[Reply(usage={"inputTokens": 1850, "outputTokens": 240})])
    source = f"arn:aws:bedrock:{REGION}:{ACCOUNT}:inference-profile/au.{SONNET}"
    driver.converse(model=driver.profile(source, tags=[{"key": "candidate", "value": "larger"}]))
    usd = pytest.approx(0.010065)  # 1,850 at 3.30 and 240 at 16.50 a million
    assert bill(driver) == {"candidate$larger": usd}
    play(cost_tags_active=False)
    assert bill(driver) == {"candidate$": usd}
    assert driver.client("ce").list_cost_allocation_tags()["CostAllocationTags"][0]["Status"] == "Inactive"
    play(bill_arrived=False)
    assert bill(driver) == {}


def test_quotas_have_real_names_and_scripted_values(driver, play):
    def listed(operation):
        pages = driver.client("service-quotas").get_paginator(operation).paginate(ServiceCode="bedrock")
        return {quota["QuotaName"]: quota["Value"] for page in pages for quota in page["Quotas"]}

    play(
        quotas=[Quota(model="sonnet-4-5", tokens=1000, window_seconds=1), Quota(model=LITE, tokens=0, listed="default")]
    )
    driver.profile(f"arn:aws:bedrock:{REGION}::foundation-model/acme.widget-v1:0")
    applied, defaults = listed("list_service_quotas"), listed("list_aws_default_service_quotas")
    sonnet = "Cross-region model inference tokens per minute for Anthropic Claude Sonnet 4.5 V1"
    lite = "On-demand model inference tokens per minute for Amazon Nova Lite"
    assert applied[sonnet] == 60_000 != applied[f"{sonnet} 1M Context Length"]
    assert applied.get(lite) is None
    assert defaults[lite] == 0
    assert "On-demand model inference requests per minute for Acme Widget" in applied


def test_a_models_traits_follow_its_id_and_the_script(driver, play):
    bedrock = driver.client("bedrock")
    details = bedrock.get_foundation_model(modelIdentifier=SONNET)["modelDetails"]
    assert details["modelName"] == "Claude Sonnet 4.5"
    assert details["inferenceTypesSupported"] == ["INFERENCE_PROFILE"]
    play(unknown_models=["lite"], unentitled_models=["sonnet"])
    assert "invalid" in refusal(bedrock.get_foundation_model, modelIdentifier=LITE)
    assert LITE not in str(bedrock.list_foundation_models())
    assert bedrock.get_foundation_model_availability(modelId=SONNET)["entitlementAvailability"] == "NOT_AVAILABLE"
    assert "not available for this account" in refusal(driver.job, model=f"au.{SONNET}")
