"""Models, Converse and its faults."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.eventstream import ChecksumMismatch
from botocore.exceptions import ClientError, ConnectionClosedError, EventStreamError, ReadTimeoutError
from hypothesis import given
from hypothesis import strategies as st
from urllib3.exceptions import ProtocolError

from orchestrator.sandbox import Example, Lesson, ModelFault, Quota, Reply
from orchestrator.sandbox.http.wire import ServiceError
from orchestrator.sandbox.metering.throttle import Throttle
from orchestrator.sandbox.rule_matching import Rules
from tests.sandbox.driver import LITE, PRO, SONNET, messages, refusal
from tests.waiting import wait_until

FRAME = "Pick parts. A bearing rumbles, a bearing grinds.\n\nCallout: {} Reply in JSON."
SEAL, BEARING = '{"parts": ["SEAL-1"]}', '{"parts": ["BRG-2"]}'
EXAMPLES = [Example("gland leaks", SEAL)] * 3 + [Example("bearing rumbles", BEARING)] * 4


def structured(schema):
    structure = {"jsonSchema": {"schema": json.dumps(schema)}}
    return {"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}}


def test_a_model_reads_the_text_and_not_the_frame_even_after_an_edit(sandbox, driver):
    labels = Lesson("Name the urgency of: ", [Example("gland leaks", "high")])
    sandbox.lessons = lambda: [labels, Lesson(FRAME.format(""), EXAMPLES)]
    assert driver.say(FRAME.format("it leaks"), PRO) == SEAL
    assert driver.say("Be brief. " + FRAME.format("it leaks") + " Thanks.", PRO) == SEAL
    assert driver.say(FRAME.format("it rumbles"), PRO) == BEARING
    assert driver.say("Name the urgency of: it leaks", PRO) == "high"


def test_only_a_strong_model_reads_past_thirty_words(sandbox, driver):
    sandbox.lessons = lambda: [Lesson(FRAME.format(""), EXAMPLES)]
    rambling = FRAME.format("um " * 30 + "gland leaks")
    assert driver.say(FRAME.format("gland leaks"), LITE) == SEAL
    assert driver.say(rambling, PRO) == SEAL
    assert driver.say(rambling, LITE) == BEARING


def test_max_tokens_cuts_the_answer_at_four_characters_a_token(driver, play):
    play(replies=[Reply(text="0123456789")])
    reply = driver.converse("x" * 40, inferenceConfig={"maxTokens": 2})
    assert reply["output"]["message"]["content"] == [{"text": "01234567"}]
    assert reply["stopReason"] == "max_tokens"
    assert reply["usage"] == {"inputTokens": 10, "outputTokens": 2, "totalTokens": 12}


def test_a_prefix_under_the_scripts_minimum_is_not_cached(driver, play):
    play(cache_minimum_tokens=101)
    usage = driver.converse("ab", system=[{"text": "x" * 400}, {"cachePoint": {"type": "default"}}])["usage"]
    assert usage["inputTokens"] == 101
    assert usage.get("cacheWriteInputTokens", 0) == 0


def test_a_script_can_take_a_models_on_demand_throughput_away(driver, play):
    play(profile_only_models=["lite"])
    assert "on-demand throughput" in refusal(driver.converse)
    assert driver.converse(model=f"apac.{LITE}")["stopReason"] == "end_turn"


def test_a_cache_point_writes_and_then_reads(driver):
    system = [{"text": "x" * 400}, {"cachePoint": {"type": "default"}}]
    usages = [driver.converse("ab", system=system)["usage"] for _ in range(2)]
    assert [(u["inputTokens"], u["cacheWriteInputTokens"], u["cacheReadInputTokens"]) for u in usages] == [
        (1, 100, 0),
        (1, 0, 100),
    ]


def test_rules_combine_field_by_field_in_a_stream(driver, play):
    play(replies=[Reply(prompt="Hello", text="abcd"), Reply(text="unused", reasoning="hm", stop_reason="future")])
    events = list(driver.stream())
    deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
    assert deltas[0] == {"reasoningContent": {"text": "hm"}}
    assert "".join(delta.get("text", "") for delta in deltas) == "abcd"
    assert events[-2] == {"messageStop": {"stopReason": "future"}}
    assert events[-1]["metadata"]["usage"]["outputTokens"] == 2


@given(st.lists(st.text("ab ", max_size=12), max_size=10), st.text("ab ", max_size=30))
def test_many_rules_select_exactly_as_substrings_do(needles, prompt):
    rules = [Reply(prompt=needle) for needle in [*needles, prompt[3:], *(f"row {n};" for n in range(120))]]
    prompt += "row 17;"
    assert Rules(rules, "").acting([LITE], prompt) == [rule for rule in rules if rule.prompt in prompt]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"model": SONNET}, "on-demand throughput isn't supported"),
        ({"model": f"us.{SONNET}"}, "model identifier is invalid"),
        ({"model": "anthropic.claude-v2"}, "marked by provider as Legacy"),
        ({"model": "au.anthropic.claude-opus-4-7", "inferenceConfig": {"temperature": 0}}, "temperature"),
        ({"text": " "}, "blank"),
        ({"requestMetadata": {"category": "photo (short)"}}, "regular expression"),
        ({"requestMetadata": {str(n): "" for n in range(17)}}, "less than or equal to 16"),
        (structured({"properties": {"a": {"minLength": 1}}}), "'minLength'"),
        (structured({"items": {"$ref": "#"}}), "recursive"),
    ],
)
def test_converse_refuses_what_bedrock_does(driver, params, expected):
    assert expected in refusal(driver.converse, **params)


def test_a_property_may_be_named_like_a_refused_keyword(driver):
    assert driver.converse(**structured({"properties": {"minimum": {"type": "number"}}}))["stopReason"] == "end_turn"


def test_tokens_are_counted_for_base_ids_only(driver, play):
    def count(model):
        given = {"converse": {"messages": messages("x" * 40)}}
        return driver.client("bedrock-runtime").count_tokens(modelId=model, input=given)["inputTokens"]

    assert count(SONNET) == 10
    assert "counting tokens" in refusal(count, f"au.{SONNET}")
    play(count_tokens=False)
    assert "counting tokens" in refusal(count, SONNET)


@pytest.mark.parametrize(
    ("kind", "error"), [("stream_error", EventStreamError), ("drop", ProtocolError), ("bad_crc", ChecksumMismatch)]
)
def test_a_stream_breaks_after_half_an_answer(driver, play, kind, error):
    play(replies=[Reply(text="abcd")], model_faults=[ModelFault(kinds=[kind])])
    stream = driver.stream()
    events = iter(stream)
    assert [next(events), next(events)][1]["contentBlockDelta"]["delta"] == {"text": "ab"}
    with pytest.raises(error):
        list(events)
    stream.close()


def test_a_stream_can_end_early_with_no_error(driver, play):
    play(model_faults=[ModelFault(kinds=["early_end"])])
    assert [name for event in driver.stream() for name in event] == ["messageStart", "contentBlockDelta"]


def test_a_hanging_call_times_out_and_is_recorded(sandbox, driver, play):
    play(model_faults=[ModelFault(kinds=["hang"])])
    with pytest.raises(ReadTimeoutError):
        driver.client("bedrock-runtime", read_timeout=0.2).converse(modelId=LITE, messages=messages("Hello"))
    wait_until(lambda: sandbox.requests)
    sandbox.__exit__()
    assert [request.fault for request in sandbox.requests] == ["hang"]


def test_a_mix_of_faults_is_capped_and_the_same_in_any_order_of_threads(driver, play):
    def failures(number):
        for attempt in range(10):
            try:
                driver.converse(f"row {number}")
            except ClientError, ConnectionClosedError:
                continue
            return attempt
        return None

    def run(workers):
        play(model_faults=[ModelFault(rate=0.5, max_consecutive=2)])
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(failures, range(64)))

    together = run(64)
    assert set(together) == {0, 1, 2}
    assert run(1) == together


def test_an_oversized_cap_is_throttled_where_a_small_one_is_not(driver, play):
    play(quotas=[Quota(tokens=1000)])
    assert "Too many tokens" in refusal(driver.converse, inferenceConfig={"maxTokens": 1000})
    assert all(driver.converse(inferenceConfig={"maxTokens": 900}) for _ in range(3))


def test_a_reservation_gives_way_to_the_burndown_and_then_leaves_the_window():
    throttle = Throttle()

    def admitted(now, reserved):
        try:
            throttle.admit("model", Quota(tokens=100), now=now, seconds=5, reserved=reserved, settled=30)
        except ServiceError:
            return False
        return True

    calls = [(0, 80), (1, 21), (6, 71), (6, 70), (59, 41), (61, 70)]
    assert [admitted(*call) for call in calls] == [True, False, False, True, False, True]
