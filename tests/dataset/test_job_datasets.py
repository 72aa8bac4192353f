import json
from datetime import UTC, datetime

import pytest

from orchestrator.common.errors import InputError
from orchestrator.dataset.prompts.job_datasets import dataset_parts, reference_response
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.records.rows import Census, Prompt, Row, Sample, Stratum
from orchestrator.scoring.parsing import parse_reply


def form(field="parts", separator=";", further=()):
    return AnswerFormat(field=field, separator=separator, further_fields=further, schema=None)


def parts(count, **options):
    rows = tuple(Row(str(n), f"text\u2028{n}", "a", ("A",)) for n in range(count))
    census = Census(file_hash="", read=count, usable=count)
    strata = (Stratum("a", count, count),)
    sample = Sample(slice="working", drawn_at=datetime.now(UTC), census=census, strata=strata, rows=rows)
    return dataset_parts(sample, [Prompt(row.id, "System", row.text) for row in rows[::-1]], form(), **options)


@pytest.mark.parametrize(
    ("answer", "truth", "expected"),
    [
        (form(), ("A-1", "Café"), '{"parts": ["A-1", "Café"]}'),
        (form(), (), '{"parts": []}'),
        (form("label", None, ("priority",)), ("refund",), '{"label": "refund", "priority": "high"}'),
        (form(None), ("A", "B"), "A; B"),
        (form(None, "\n"), ("A", "B"), "A\nB"),
        (form(None), (), "none"),
        (form(None, None), ("late refund",), "late refund"),
    ],
)
def test_the_reference_is_a_right_reply_with_its_words_apart(answer, truth, expected):
    assert reference_response(Row("1", "x", "a", truth, fields={"priority": "high"}), answer) == expected
    assert parse_reply(expected, answer).items == truth


@pytest.mark.parametrize(("count", "sizes"), [(1000, [1000]), (1001, [500, 501]), (2001, [667, 667, 667])])
def test_a_large_sample_is_split_evenly_with_each_line_under_its_row(count, sizes):
    split = parts(count)
    assert [len(part.rows) for part in split] == sizes
    assert [row for part in split for row in part.rows] == [str(n) for n in range(count)]
    for part in split:
        assert [json.loads(line) for line in part.jsonl.decode().splitlines()] == [
            {"prompt": f"System\n\ntext\u2028{row}", "referenceResponse": '{"parts": ["A"]}', "category": "a"}
            for row in part.rows
        ]


def test_own_answers_are_written_only_for_the_rows_that_have_one():
    [part] = parts(3, responses={"1": "A"}, label="larger")
    assert part.rows == ("1",)
    assert json.loads(part.jsonl)["modelResponses"] == [{"response": "A", "modelIdentifier": "larger"}]
    assert parts(3, responses={}, label="larger") == []


def test_a_record_that_bedrock_would_refuse_is_not_written():
    with pytest.raises(InputError, match="modelIdentifier"):
        parts(1, responses={"0": "A"}, label="amazon.nova-lite-v1:0")
