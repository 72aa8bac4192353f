import json
from collections import Counter

import pytest

from orchestrator.sandbox import Fault, ModelFault, Reply
from tests.project import BOTH, CALLS, LARGER, REGION, RIGHT, criterion, history, script
from tests.sources.harness_runs import operations, usage
from tests.waiting import wait_until

RATES = {"input": 3, "output": 15}
COST = criterion({"metric": "cost_per_call", "at_most": 0.05})
both_ways = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@pytest.fixture(autouse=True)
def right_answers(aws):
    aws.script = script()


def journal(project, ran):
    return [json.loads(line) for line in (project.folder(ran) / "harness/larger/calls.jsonl").read_bytes().splitlines()]


@both_ways
def test_every_call_is_tagged_and_journalled_and_carries_no_unasked_parameter(project, aws, stream):
    project.rows(history(**{"written": 14, "photo (short) é": 6}))
    project.sign(harness__stream=stream)
    ran = project.run()

    calls = aws.calls("ConverseStream" if stream else "Converse")
    assert ran.code == 0
    assert len(calls) == 20
    assert {json.dumps(call.params["inferenceConfig"]) for call in calls} == {'{"maxTokens": 100}'}
    tags = Counter(
        tuple(call.params["requestMetadata"][key] for key in ("run", "candidate", "category")) for call in calls
    )
    assert tags[ran.json["run"], "larger", "written"] == 14
    assert len(tags) == 2
    attempts = journal(project, ran)
    assert len({attempt["request_id"] for attempt in attempts}) == 20
    assert {attempt["first_token"] is not None for attempt in attempts} == {stream}
    assert (operations(ran)["performance"][0]["first_token"] is not None) == stream


def test_candidates_take_turns_row_by_row(project, aws):
    project.sign(candidates=BOTH, harness__concurrency=1)
    project.run()

    order = [call.params["requestMetadata"]["candidate"][0] for call in aws.calls(*CALLS)]
    assert "".join(order) == "lccl" * 10


def test_candidates_that_differ_in_two_things_are_pointed_out(project, aws):
    project.sign(candidates={**BOTH, "cheaper": {**BOTH["cheaper"], "prompt": {"max_tokens": 50}}})

    project.run()
    assert "differ in more than one thing: model and max_tokens" in " ".join(project.cli("report").out.split())


def test_structured_output_sends_a_reduced_schema_after_a_warm_up_and_validates_with_the_whole(project, aws):
    parts = {"type": "array", "items": {"type": "string", "maxLength": 3}, "maxItems": 5}
    project.write("answer.json", {"type": "object", "properties": {"parts": parts}})
    project.write("system.j2", "Pick the parts.")
    options = {"answer_schema": "answer.json", "structured_output": True, "cache": True, "system": "system.j2"}
    project.sign(
        prompt={**project.settings["prompt"], **options, "model_fields": {"top_k": 5}},
        criterion=criterion({"metric": "valid", "at_least": 0.5}, {"metric": "match", "at_least": 0.5}),
    )
    ran = project.run()

    sent = aws.calls(*CALLS)[0].params
    assert "max" not in sent["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]
    assert sent["system"][1] == {"cachePoint": {"type": "default"}}
    assert sent["additionalModelRequestFields"] == {"top_k": 5}
    assert ran.check("valid")["estimate"] == 0
    assert ran.check("match")["estimate"] == 1
    assert operations(ran)["counts"]["attempts"] == 21
    assert operations(ran)["performance"][0]["latency"]["rows"] == 20


@pytest.mark.parametrize(("rates", "code", "cost"), [({}, 4, None), ({"usd_per_million": RATES}, 0, 0.00915)])
def test_an_existing_profile_is_called_as_it_is_and_costs_unknown_without_rates(project, aws, rates, code, cost):
    arn = "arn:aws:bedrock:ap-southeast-2:111111111111:application-inference-profile/k3x9q2"
    aws.script = script(usage(), profiles={arn: [f"arn:aws:bedrock:{REGION}::foundation-model/amazon.nova-pro-v1:0"]})
    project.sign(candidates={"larger": {"model": arn, **rates}}, criterion=COST)
    ran = project.run()

    assert ran.code == code
    assert ran.check("cost_per_call")["estimate"] == (cost and pytest.approx(cost))
    assert {call.params["modelId"] for call in aws.calls(*CALLS)} == {arn}
    assert aws.calls("CreateInferenceProfile") == []
    assert not [path for path in project.folder(ran).rglob("*") if "k3x9q2" in path.name]


@pytest.mark.parametrize(
    ("cache_rates", "cost"),
    [({"cache_read": 0.3, "cache_write": 3.75}, (40 * 3 + 1800 * 0.3 + 10 * 3.75 + 240 * 15) / 1e6), ({}, None)],
)
def test_cached_tokens_count_as_input_each_at_its_own_rate(project, aws, cache_rates, cost):
    aws.script = script(usage(inputTokens=40, cacheReadInputTokens=1800, cacheWriteInputTokens=10))
    project.sign(
        candidates={"larger": {"model": LARGER, "usd_per_million": RATES | cache_rates}},
        criterion=COST,
        quota={"peak_calls_per_minute": 14, "calls_per_day": 5000},
    )
    ran = project.run()

    assert operations(ran)["performance"][0]["input_tokens"]["mean"] == 1850
    assert operations(ran)["quota"]["configured"]["settled_per_call"] == 40 + 10 + 240 * 5
    assert ran.check("cost_per_call")["estimate"] == (cost and pytest.approx(cost))


@pytest.mark.parametrize(
    ("total", "setting", "counted", "note"),
    [(4243, {}, 4003, "may count cached"), (4243, {"input_includes_cache": True}, 2003, ""), (2243, {}, 2003, "once")],
)
def test_input_that_may_include_the_cache_is_never_silently_doubled(project, aws, total, setting, counted, note):
    aws.script = script(usage(inputTokens=2003, cacheWriteInputTokens=2000, totalTokens=total))
    project.sign(candidates={"larger": {"model": "openai.gpt-oss-120b-1:0", **setting}})
    ran = project.run()

    assert operations(ran)["performance"][0]["input_tokens"]["mean"] == counted
    assert note in " ".join(operations(ran)["notes"])
    assert journal(project, ran)[0]["usage"]["input"] == 2003


@both_ways
def test_each_kind_of_bad_answer_is_a_miss_with_its_reason_and_is_paid_for(project, aws, stream):
    aws.script = script(
        Reply(prompt="<written 0>", reasoning="Perhaps PUMP-9?", text=RIGHT),
        Reply(prompt="<written 1>", text=""),
        Reply(prompt="<written 2>", text='{"parts":["SEAL-1","BRG', stop_reason="max_tokens"),
        Reply(prompt="<written 3>", stop_reason="malformed_model_output"),
        Reply(prompt="<written 4>", stop_reason="model_context_window_exceeded"),
        Reply(prompt="<written 5>", stop_reason="future_reason"),
        Reply(prompt="<written 6>", stop_reason="guardrail_intervened"),
        Reply(prompt="<written 7>", text="I would bring a seal."),
        usage(),
    )
    project.sign(candidates={"larger": {"model": LARGER, "usd_per_million": RATES}}, harness__stream=stream)
    ran = project.run()

    expected = {"answered": 14, "empty": 1, "truncated": 2, "malformed": 1, "refused": 1, "unparsable": 1}
    assert operations(ran)["counts"]["outcomes"] == expected
    assert ran.code == 3
    assert ran.check("match")["hits"] == 14
    assert ran.check("match")["unscored"] == 0
    assert operations(ran)["cost"]["run"] == pytest.approx(20 * 0.00915)
    assert "future_reason" in {attempt["stop_reason"] for attempt in journal(project, ran)}


@pytest.mark.parametrize("kind", ["stream_error", "drop", "bad_crc", "early_end", "internal", "model_timeout"])
def test_a_broken_stream_is_retried_and_its_text_discarded(project, aws, kind):
    aws.script = script(model_faults=[ModelFault(prompt="<phone 0>", kinds=[kind], times=1)])
    project.sign()
    ran = project.run()

    first, second = (attempt for attempt in journal(project, ran) if attempt["row"] == "phone-0")
    assert first["text"] == ""
    assert bool(first["fault"]) is True
    assert second["text"] == RIGHT
    assert second["number"] == 2
    counts = operations(ran)["counts"]
    assert counts["requests"] == 20
    assert counts["attempts"] == 21
    assert counts["throttles"] + counts["errors"] == 1
    assert ran.check("match")["hits"] == 20


def test_no_retry_is_hidden_and_a_timeout_is_a_miss_of_endless_latency(project, aws):
    aws.script = script(model_faults=[ModelFault(prompt="<phone 0>", kinds=["hang"])])
    slow = criterion({"metric": "latency_p95", "each_category_at_most": 6}, {"metric": "match", "at_least": 0})
    project.sign(harness__attempts=3, harness__timeout_seconds=1, harness__concurrency=1, criterion=slow)
    ran = project.run()

    wait_until(lambda: sum(call.fault == "hang" for call in aws.calls(*CALLS)) >= 3)
    assert sum("<phone 0>" in call.prompt for call in aws.calls(*CALLS)) == 3
    assert [a["number"] for a in journal(project, ran) if a["row"] == "phone-0"] == [1, 2, 3]
    assert ran.code == 3
    assert ran.check("latency_p95", "phone")["outcome"] == "fail"
    assert ran.check("match")["hits"] == 19
    assert ran.check("match")["unscored"] == 0


def test_rows_throttled_past_the_limit_stay_in_the_denominator(project, aws):
    project.rows(history(only=10))
    aws.script = script(model_faults=[ModelFault(prompt=f"<only {n}>", kinds=["throttle"]) for n in range(3)])
    project.sign(sample__size=10, harness__attempts=2)
    ran = project.run()

    check = ran.check("match")
    assert ran.code == 4
    assert check["hits"] == 7
    assert check["rows"] == 10
    assert check["unscored"] == 3
    assert check["estimate"] == 0.7
    assert operations(ran)["counts"]["throttles"] == 6
    aws.script = script()
    aws.requests.clear()
    assert project.run("--if-changed").code == 0
    assert len(aws.calls(*CALLS)) == 3


def test_a_fault_that_would_hit_every_row_stops_that_candidate_early(project, aws):
    project.rows(history(written=200))
    aws.script = script(reject_temperature=["claude"])
    project.sign(sample__size=200, candidates=BOTH, prompt__temperature=0.2)
    ran = project.run()

    larger, cheaper = ran.json["candidates"].values()
    assert larger["verdict"] == "NOT-EVALUATED"
    assert cheaper["verdict"] == "GO"
    assert "Remove `temperature`" in larger["reason"]
    assert sum("claude" in call.model for call in aws.calls(*CALLS)) < 20


@pytest.mark.parametrize(
    "fault",
    [
        Fault(operation="Converse*", after=8, code="AccessDeniedException"),
        Fault(operation="Converse*", after=8, code="ThrottlingException", message="Too many tokens per day"),
        Fault(operation="Converse*", after=8, code="ExpiredTokenException"),
    ],
    ids=["denied", "daily quota", "expired"],
)
def test_a_run_cut_off_part_way_exits_1_and_the_next_makes_only_the_missing_calls(project, aws, fault):
    aws.script = script(faults=[fault])
    project.sign(harness__concurrency=1)

    assert project.run().code == 1
    assert len(aws.calls(*CALLS)) == 9
    aws.script = script()
    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 9 + 12


def test_the_spending_cap_holds_with_calls_in_flight_and_the_run_resumes(project, aws):
    aws.script = script(Reply(usage={"inputTokens": 5, "outputTokens": 100}))
    project.sign(candidates={"larger": {"model": LARGER, "usd_per_million": RATES}}, max_spend_usd=0.01)
    a_call = (5 * 3 + 100 * 15) / 1e6

    for _ in range(2):
        assert project.run().code == 1
        assert len(aws.calls(*CALLS)) == int(0.01 / a_call)
    project.configure(max_spend_usd=1)
    assert project.run().code == 0
    assert len(aws.calls(*CALLS)) == 20


def test_resumed_rows_keep_the_latency_that_was_measured(project, aws):
    aws.script = script(faults=[Fault(operation="Converse*", after=10, code="ExpiredTokenException")])
    project.sign(harness__concurrency=1, criterion=criterion({"metric": "latency_p95", "at_most": 6}))
    project.run()
    (path,) = project.root.glob("runs/*/harness/larger/calls.jsonl")
    slow = [json.dumps({**json.loads(line), "elapsed": 7}) for line in path.read_text().splitlines()]
    path.write_text("\n".join([*slow, '{"run": "half a li']))
    aws.script = script()
    ran = project.run()

    assert ran.code == 3
    assert ran.check("latency_p95")["estimate"] == 7
    assert len(aws.calls(*CALLS)) == 21


def test_a_one_token_answer_keeps_its_usage_and_has_no_token_rate(project, aws):
    aws.script = script(Reply(text="A", usage={"outputTokens": 1}))
    project.sign()

    whole = operations(project.run())["performance"][0]
    assert whole["output_tokens"]["rows"] == 20
    assert whole["tokens_per_second"] is None


def test_tokens_are_weighted_back_to_traffic(project, aws):
    aws.script = script(Reply(prompt="<phone", usage={"outputTokens": 90}), Reply(usage={"outputTokens": 10}))
    project.sign(sample__shares={"written": 0.99, "phone": 0.01})

    output = operations(project.run())["performance"][0]["output_tokens"]
    assert output["mean"] == pytest.approx(10.8)
    assert output["p95"] == 10


def test_a_slow_first_token_fails_its_ceiling(project, aws):
    aws.script = script(Reply(first_token_delay=0.05))
    project.sign(harness__stream=True, criterion=criterion({"metric": "ttft_p95", "at_most": 0.04}))
    outcome = project.run()
    assert outcome.code == 3
    assert outcome.check("ttft_p95")["estimate"] >= 0.05
