import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.common.text import digest
from orchestrator.economics.tokens import burndown_rate
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.scoring.parsing import MAX_ANSWER_CHARACTERS, parse_reply
from orchestrator.scoring.replies import Reply, best_constant, score_replies
from tests.samples import sample_of

LIST = AnswerFormat(field="parts", separator=";", further_fields=(), schema=None)
LABEL = AnswerFormat(field="label", separator=None, further_fields=(), schema=None)
PLAIN_LIST = AnswerFormat(field=None, separator=";", further_fields=(), schema=None)
PLAIN_LABEL = AnswerFormat(field=None, separator=None, further_fields=(), schema=None)

json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["parts", "a"]), inner, max_size=2),
    max_leaves=8,
)
fragments = st.sampled_from(['{"parts"', ":", "[", "]", "{", "}", '"', ",", "```json\n", "```", "\\ud800", "1e999"])


@pytest.mark.parametrize(
    ("form", "text", "items"),
    [
        (LIST, '{"parts":["SEAL-1"]}', ("SEAL-1",)),
        (LIST, '```json\n{"parts":["SEAL-1"]}\n```\nThat should do it.', ("SEAL-1",)),
        (LIST, '\n\nUse {curly} care: {"why": "a } b", "parts": [" SEAL-1 ", "SEAL-1", 6205]}', ("SEAL-1", "6205")),
        (LIST, '{"parts": ["A"]} To repeat: {"parts": ["a"]}', ("a",)),
        (LIST, '{"parts": []}', ()),
        (LIST, '{"parts": "A; B"}', ("A", "B")),
        (LABEL, '{"label": "A; B"}', ("A; B",)),
        (PLAIN_LABEL, " ORDER_STATUS\n", ("ORDER_STATUS",)),
        (PLAIN_LABEL, "none", ("none",)),
        (PLAIN_LIST, "```\nA; B\nC\n```", ("A", "B", "C")),
        (PLAIN_LIST, "None", ()),
    ],
)
def test_an_answer_is_found_however_it_is_wrapped(form, text, items):
    parsed = parse_reply(text, form)

    assert parsed.items == items
    assert parsed.problem is None


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n", "empty"),
        ("No parts are needed.", "unparsable"),
        ('{"parts":["SEAL-1","BRG', "unparsable"),
        ('{"draft": {"parts": []}, "final": {"par', "unparsable"),
        ('{"draft": oops, "inner": {"parts": []}}', "unparsable"),
        ('{"parts": []} On second thoughts: {"parts": ["SEAL-1", "BR', "unparsable"),
        ('{"parts": null}', "unparsable"),
        ('{"parts": [{"code": "SEAL-1"}]}', "unparsable"),
        ('{"parts": ["A"]} or perhaps {"parts": ["B"]}', "ambiguous"),
        pytest.param('{"parts":' + "[" * 100_000, "unparsable", id="deep"),
        pytest.param('{"' * 400_000, "unparsable", id="many starts"),
        pytest.param("x" * (MAX_ANSWER_CHARACTERS + 1), "too long", id="long"),
    ],
)
def test_what_is_no_answer_is_never_repaired_into_one(text, problem):
    assert parse_reply(text, LIST).problem == problem


@given(st.lists(fragments | st.text(max_size=5) | json_values.map(json.dumps), max_size=12).map("".join))
def test_any_reply_gives_storable_items_or_a_problem(text):
    for form in (LIST, LABEL, PLAIN_LIST, PLAIN_LABEL):
        parsed = parse_reply(text, form)
        assert not (parsed.problem and parsed.items)
        assert digest(parsed.items)


@given(st.lists(st.text("abc-1", min_size=1), unique=True), st.data())
def test_no_cut_of_an_answer_parses(items, data):
    whole = json.dumps({"note": {"parts": []}, "parts": items})
    cut = data.draw(st.integers(1, len(whole) - 1))

    assert parse_reply(whole, LIST).items == tuple(items)
    assert parse_reply(whole[:cut], LIST).problem == "unparsable"


@pytest.mark.parametrize(
    ("drafted", "truth", "expected"),
    [
        (("b", " A  x"), ("a X", "B"), (1, 0, 0, 1)),
        ((), (), (1, 0, 0, 1)),
        (("A",), ("A", "B"), (0, 1, 0, 2 / 3)),
        (("A", "B", "C"), ("A",), (0, 0, 1, 1 / 2)),
        ((), ("A",), (0, 1, 0, 0)),
    ],
)
def test_match_missing_extra_and_f1(drafted, truth, expected):
    replies = {"all-0": Reply(json.dumps({"parts": drafted}))}
    found = score_replies(sample_of({"all": [truth]}), replies, form=LIST, candidate="c", source="harness", lost={})
    assert [found.values(name)["all-0"] for name in ("match", "missing", "extra", "f1")] == pytest.approx(expected)


def test_an_unparsable_reply_does_not_match_an_empty_truth():
    sample = sample_of({"all": [()]})
    evidence = score_replies(sample, {"all-0": Reply("Hmm.")}, form=LIST, candidate="c", source="harness", lost={})

    assert [evidence.values(metric)["all-0"] for metric in evidence.scores] == [0, 1, 1, 0, 0]


def test_further_fields_are_scored_against_their_own_truths():
    sample = sample_of({"all": [("A",)] * 3})
    sample.rows[0].fields["priority"] = sample.rows[1].fields["priority"] = "High"
    texts = ['{"parts": [], "priority": "high"}', '{"parts": ["A"]}', '{"parts": ["A"], "priority": "low"}']
    form = AnswerFormat(field="parts", separator=";", further_fields=("priority",), schema=None)
    replies = {row.id: Reply(text) for row, text in zip(sample.rows, texts, strict=True)}
    evidence = score_replies(sample, replies, form=form, candidate="c", source="harness", lost={})

    assert evidence.values("match.priority") == {"all-0": 1, "all-1": 0}


def test_the_best_constant_answer_is_weighted_to_traffic():
    constant = best_constant(sample_of({"big": [(), ("A",)], "small": [("B",)] * 8 + [()] * 2}, weights=(9, 1)))

    assert constant.items == ()
    assert constant.match == pytest.approx(0.9 * 0.5 + 0.1 * 0.2)


@pytest.mark.parametrize(
    ("model", "rate"),
    [
        ("anthropic.claude-3-5-haiku-20241022-v1:0", 5),
        ("anthropic.claude-sonnet-4-20250514-v1:0", 5),
        ("anthropic.claude-sonnet-4-5-20250929-v1:0", 5),
        ("anthropic.claude-opus-4-7", 5),
        ("anthropic.claude-opus-4-8", 15),
        ("anthropic.claude-sonnet-5", 10),
        ("anthropic.claude-opus-5-5", 10),
        ("anthropic.claude-fable-5-2-v1:0", 10),
        ("openai.gpt-5.6", 10),
        ("amazon.nova-lite-v1:0", 1),
        ("anthropic.claude-opus-4-9", None),
        ("anthropic.claude-sonnet-5-5", None),
        ("anthropic.claude-haiku-6", None),
        ("anthropic.claude-fable-5", 5),
        ("anthropic.claude-fable-5-3", None),
        ("anthropic.claude-mythos-5-1", 2.5),
        ("moonshotai.kimi-k4", None),
    ],
)
def test_burndown_is_never_guessed_for_an_unlisted_model_of_a_family_with_rates(model, rate):
    assert burndown_rate(model) == rate
