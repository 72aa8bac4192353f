"""Replies as models really write them, from the reply to the verdict."""

import json

import pytest

from orchestrator import Evaluation, InputError
from orchestrator.common import time_limits
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.sandbox import Reply as Scripted
from orchestrator.sandbox import Score
from orchestrator.scoring.replies import Reply, score_replies
from tests.project import CALLS, JUDGE, JUDGED, PROGRAMMATIC, RIGHT, WRONG, criterion, history, script
from tests.samples import sample_of

PLAIN = {"prompt__answer_field": None, "history__list_separator": None}


def scored(text, truth, *, field=None, separator=None, schema=None, others=()):
    form = AnswerFormat(field=field, separator=separator, further_fields=(), schema=schema)
    sample = sample_of({"all": [truth, others]})
    evidence = score_replies(sample, {"all-0": Reply(text)}, form=form, candidate="c", source="harness", lost={})
    return {metric: evidence.values(metric)["all-0"] for metric in ("match", "valid")}


@pytest.mark.parametrize(
    ("text", "match"),
    [
        (f"<think>Maybe {RIGHT}.</think>I cannot tell.", 0),
        (f"<think>Maybe {RIGHT} or", 0),
        (f"<think>a <think>b</think> so {RIGHT}", 0),
        (f"{RIGHT}<think>Or rather", 0),
        (f'Perhaps ["x", "y</think> {WRONG}', 0),
        ('{"parts": ["PUMP-9"], "parts": ["SEAL-1"]}', 0),
        (f"<think>Maybe {WRONG}. No.</think>{RIGHT}", 1),
        (f"<think>\n<think>{WRONG}</think>{RIGHT}", 1),
        (f"<thinking>I must use <thinking> tags. {WRONG}</thinking>{RIGHT}", 1),
        (f'<reasoning effort="low">{{"parts": [</reasoning >{RIGHT}', 1),
        ('{"note": "the caller typed </think> and <think>", "parts": ["SEAL-1"]}', 1),
    ],
)
def test_reasoning_is_never_the_answer_and_never_spoils_it(text, match):
    assert scored(text, ("SEAL-1",), field="parts", separator=";")["match"] == match


@pytest.mark.parametrize("text", ["<think/>billing", "billing\n<reason>A charge.</reason>", "<think></think>\nbilling"])
def test_a_plain_answer_beside_reasoning_is_valid(text):
    assert scored(text, ("billing",)) == {"match": 1, "valid": 1}


@pytest.mark.parametrize(("truth", "number", "match"), [("2.50", "2.50", 1), ("4.1", "4.10", 0), ("1e3", "1e3", 1)])
def test_a_number_keeps_its_digits_and_is_still_a_number(truth, number, match):
    schema = {"properties": {"answer": {"type": "number", "minimum": 1}}}

    assert scored(f'{{"answer": {number}}}', (truth,), field="answer", schema=schema) == {"match": match, "valid": 1}


@pytest.mark.parametrize(
    "text",
    ["**{}**", "{}.", "'{}'", '"{}".', "## {}", "[{}]", '["{}"]', "The answer is **{}**.", "$\\boxed{{{}}}$", "_{}_"],
)
@pytest.mark.parametrize("separator", [None, ";"])
def test_decoration_counts_for_match_and_not_for_valid(text, separator):
    assert scored(text.format("billing"), ("billing",), separator=separator) == {"match": 1, "valid": 0}


@pytest.mark.parametrize("label", ["Misc.", "__init__", "[other]", "1. Urgent", "Class: A", "A*", '"quoted"', "None."])
@pytest.mark.parametrize("separator", [None, ";"])
def test_a_label_that_looks_decorated_is_itself(label, separator):
    assert scored(label, (label,), separator=separator) == {"match": 1, "valid": 1}


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        *(("~~billing~~", "billing"), ("billing?", "billing"), ("Not: billing", "billing"), ("-5", "5"), ("5!", "5")),
        *(("**billing** or **sales**", "billing"), ("(5)", "5"), (".5", "5"), ("4.1", "1"), ("__init__", "init")),
    ],
)
def test_what_changes_the_meaning_is_no_decoration(text, truth):
    assert scored(text, (truth,), others=("__init__",))["match"] == 0


@pytest.mark.parametrize("text", ["**A; B**", "['A', 'B']", "A\uff1bB", "Labels:\n- A\n- B", "A; B."])
def test_a_plain_list_is_read_in_each_of_its_forms(text):
    assert scored(text, ("A", "B"), separator=";")["match"] == 1


def test_an_endless_pattern_in_the_answer_schema_is_stopped(monkeypatch):
    monkeypatch.setattr(time_limits, "RESERVE_SECONDS", 0.05)
    schema = {"properties": {"answer": {"pattern": "^(a|aa)+$"}}}

    assert scored('{"answer": "b"}', ("b",), field="answer", schema=schema)["valid"] == 0
    with pytest.raises(InputError, match=r"prompt\.answer_schema"):
        scored(json.dumps({"answer": "a" * 80 + "!"}), ("b",), field="answer", schema=schema)


@pytest.mark.parametrize("source", [{}, {"harness": None, "jobs": PROGRAMMATIC}])
def test_reasoning_and_decoration_are_set_aside_whatever_the_source(project, aws, source):
    thought = "<thinking>It is about a leak.</thinking>\n"
    aws.script = script(Scripted(prompt="<phone", text="**SEAL\u20111**"), Scripted(text=f"{thought}SEAL-1"))
    checks = criterion({"metric": "match", "at_least": 0.9}, {"metric": "valid", "at_least": 0.5})
    project.sign(criterion=checks, **PLAIN, **source)
    ran = project.run()

    assert ran.check("match")["hits"] == 20
    assert ran.check("valid")["hits"] == 14
    for form in ("markdown", "html"):
        assert "6 of 20 answers from larger" in Evaluation().report(form=form)


def test_a_judge_of_our_answers_is_never_shown_reasoning(project, aws):
    unended = Scripted(prompt="<phone", text=f"<think>Maybe {RIGHT} or")
    aws.script = script(unended, Scripted(text=f"<think>Maybe {WRONG}.</think>{RIGHT}"), scores=[Score(result=1)])
    project.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"], "answers": "harness"})
    project.sign(jobs=JUDGED, criterion=criterion({"metric": "judge.Correctness", "at_least": 0.8}))
    ran = project.run()
    sent = (project.folder(ran) / "judge/larger/part-1.input.jsonl").read_text().splitlines()

    assert [json.loads(line)["modelResponses"][0]["response"] for line in sent] == [RIGHT] * 14
    assert ran.check("judge.Correctness")["estimate"] == pytest.approx(0.7)
    assert ran.check("judge.Correctness")["unscored"] == 0


def test_a_judge_that_generates_its_answers_gets_no_credit_for_one_that_is_only_reasoning(project, aws):
    aws.script = script(Scripted(prompt="<phone", text=f"<think>Maybe {RIGHT} or"), scores=[Score(result=1)])
    project.sign(harness=None, jobs=JUDGED, criterion=criterion({"metric": "judge.Correctness", "at_least": 0.8}))

    assert project.run().check("judge.Correctness")["estimate"] == pytest.approx(0.7)


@pytest.mark.parametrize(("field", "text"), [("parts", '{{"parts": {}}}'), (None, "```json\n{}\n```")])
def test_item_field_reads_a_list_of_objects(project, aws, field, text):
    right, unnamed = '[{"part": "SEAL-1", "qty": 1}]', '[{"part": "SEAL-1"}, {"qty": 1}]'
    aws.script = script(Scripted(prompt="<phone", text=text.format(unnamed)), Scripted(text=text.format(right)))
    checks = criterion({"metric": "match", "at_least": 0.5}, {"metric": "valid", "at_least": 0.5})
    project.sign(prompt__answer_field=field, prompt__item_field="part", criterion=checks)
    ran = project.run()

    assert ran.check("match")["hits"] == 14
    assert ran.check("valid")["hits"] == 14
    assert '[{\\"part\\": \\"SEAL-1\\"}]' in Evaluation().sample().datasets[0].read_text()


def test_aliases_are_signed_and_followed_to_the_end_without_paying_again(project, aws):
    project.rows([row | {"people": "MS-100"} for row in history(written=14, phone=6)])
    project.write("aliases.csv", "\ufeffAlias;Label\r\nSEAL-1;SEAL-2\r\nMS-100;seal-1\r\n")
    project.write("parts.csv", "code\nSEAL-3\n")
    aws.script = script(Scripted(prompt="<phone", text=WRONG), Scripted(text='{"parts": ["SEAL-3"]}'))
    columns = project.settings["history"]["columns"] | {"baseline": "people"}
    project.sign(history__aliases="aliases.csv", history__columns=columns, prompt__catalogue="parts.csv")
    first = project.run()
    assert first.check("match")["hits"] == 0

    project.write("aliases.csv", "alias,label\nSEAL-1,SEAL-2\nMS-100,seal-1\nSEAL-2,SEAL-3\nSEAL-3,SEAL-2\n")
    assert "aliases" in project.run().err
    project.sign()
    assert project.run("--if-changed").check("match")["hits"] == 14
    assert len(aws.calls(*CALLS)) < 40
    assert set(Evaluation().findings().run.find("", "match", "baseline").values("match").values()) == {1}
    assert "missing SEAL-1 (14)" not in Evaluation().report()
    assert Evaluation().sample().gaps == ()
    assert Evaluation().findings(first.json["run"]).verdict.candidates["larger"].checks[0].hits == 0


@pytest.mark.parametrize(
    ("rows", "said"),
    [("A,B\na,C", 'aliases.csv:3: "a" stands for "C" here'), ("A,", "aliases.csv:2: a row needs both")],
)
def test_an_alias_has_one_label(project, rows, said):
    project.write("aliases.csv", f"alias,label\n{rows}\n")
    project.configure(history__aliases="aliases.csv")

    assert said in project.cli("sample").err


def test_naming_aliases_later_keeps_the_signed_rows_and_every_paid_answer(project, aws):
    aws.script = script(Scripted(text=WRONG))
    project.sign(jobs=PROGRAMMATIC)
    project.run()
    paid = len(aws.calls(*CALLS, "CreateEvaluationJob"))
    project.write("aliases.csv", "alias,label\nPUMP-9,SEAL-1\n")
    project.sign(history__aliases="aliases.csv")

    assert project.run("--if-changed").check("match")["hits"] == 20
    assert len(aws.calls(*CALLS, "CreateEvaluationJob")) == paid
