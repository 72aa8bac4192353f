"""`init --history` on each way of writing a truth, and on Bedrock's own files."""

import json

import pytest

from orchestrator.sandbox import Reply
from tests.project import script
from tests.scaffold.exports import FAULTS, LABELS, TEXTS, column, export, fitted, job_lines, refusal, sampled


def blank_in(rows, blank=""):
    return export(text=TEXTS, parts=[blank if n < rows else label for n, label in enumerate(LABELS)])


@pytest.mark.parametrize("blank", ["", " ", "NA", "n/a"])
def test_over_two_percent_blank_the_user_chooses(empty, blank):
    message = refusal(empty, blank_in(2, blank))
    assert "2 of 60 cases" in message
    assert "--blank-truth empty_list or --blank-truth unlabelled" in message


def test_a_stray_blank_is_left_out(empty):
    assert fitted(empty, blank_in(1)).history.blank_truth == "unlabelled"


def test_blanks_that_mean_no_parts_count_against_a_model_that_always_takes_some(empty, aws):
    aws.script = script(Reply(text='{"answer": ["SEAL"]}'))
    texts, parts = [f"unit {n} will not start today" for n in range(150)], ["", "SEAL"] * 75
    fitted(empty, export(text=texts, parts=parts), "--blank-truth", "empty_list")
    assert 'reply {"answer": []}' in job_lines()[0]["prompt"]
    config = empty.root / "evaluation.yaml"
    config.write_text(config.read_text().replace("\njobs:\n", "\njobs:\n  poll_seconds: 0.01\n"))
    empty.cli("setup", "--yes")
    empty.cli("sign", "--by", "Service manager")
    outcome = empty.run()
    assert outcome.json["verdict"] == "NO-GO"
    assert outcome.check("match")["estimate"] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    "truth",
    [
        lambda n: f"The customer reports that unit {n} fails at start, and wants a visit",
        lambda n: f"Unit {n} failed at start; a visit is booked, and the board of unit {n} is on order",
        lambda n: f"{n}号機が起動しないため、お客様は訪問修理を希望しています",
        lambda n: f"{FAULTS[n % 5]}<OR>a {FAULTS[n % 5]}",
    ],
)
def test_free_text_is_never_listed_as_labels(empty, truth):
    settings = fitted(empty, export(text=TEXTS, summary=column(truth)))

    assert settings.history.truth_kind == "text"
    assert [check.metric for check in settings.criterion.checks] == ["judge.Correctness"]
    assert {row.truth for row in sampled()} <= {(cell,) for cell in column(truth)}


@pytest.mark.parametrize(
    "truth", [lambda n: f"fix unit {n}", lambda n: f"Please restart the unit and then check the {FAULTS[n % 5]}"]
)
def test_what_may_be_labels_or_text_is_asked_about(empty, truth):
    assert "--truth-kind" in refusal(empty, export(text=TEXTS, answer=column(truth)))
    assert "free text" in refusal(empty, "a.csv", "--truth-kind", "text", "--list-separator", ";")
    fitted(empty, "a.csv", "--truth-kind", "labels")


@pytest.mark.parametrize("mark", [";", "|", ", ", "+", "\n", " "])
def test_lists_are_split(empty, mark):
    fitted(empty, export(text=TEXTS, parts=column(lambda n: mark.join(FAULTS[n % 5 : n % 5 + 1 + n % 2]))))
    assert {label for row in sampled() for label in row.truth} == set(FAULTS)


def test_long_lists_that_never_recur_are_not_free_text(empty):
    parts = column(lambda n: ";".join(f"P{(n * step) % 61 % 20}" for step in range(1, 9)))
    assert fitted(empty, export(text=TEXTS, parts=parts), "--list-separator", ";").history.list_separator == ";"


@pytest.mark.parametrize("labels", [("billing", "billing_refund", "billing_query"), ("Nut", "Nut, hex", "Nut, wing")])
def test_a_mark_that_may_be_part_of_a_label_is_asked_about(empty, labels):
    assert "--list-separator" in refusal(empty, export(text=TEXTS, label=column(lambda n: labels[n % 3])))
    fitted(empty, "a.csv", "--list-separator", "none")
    assert {row.truth for row in sampled()} == {(label,) for label in labels}


@pytest.mark.parametrize("further", [{}, {"category": column(lambda n: "xy"[n % 2])}])
@pytest.mark.parametrize(
    "references", [LABELS, column(lambda n: f"Town{n}"), column(lambda n: json.dumps({"parts": FAULTS[: n % 4]}))]
)
def test_bedrocks_dataset_lines_go_back_to_bedrock_as_they_came(empty, references, further):
    prompts = [f"Classify this.\n{text}" for text in TEXTS]
    history = export("a.jsonl", prompt=prompts, referenceResponse=references, **further)
    assert fitted(empty, history).history.columns.id is None
    given = [{"category": "all"} | json.loads(line) for line in (empty.root / history).read_text().splitlines()]
    assert sorted(job_lines(), key=lambda line: line["prompt"]) == sorted(given, key=lambda line: line["prompt"])


def test_the_key_of_the_answer_is_asked_for_among_several(empty):
    history = export(text=TEXTS, answer=[json.dumps({"why": "worn", "fault": label}) for label in LABELS])
    assert "--truth-field KEY" in refusal(empty, history)
    assert 'no key "falt"' in refusal(empty, history, "--truth-field", "falt")
    fitted(empty, history, "--truth-field", "fault")
    assert {row.truth for row in sampled()} == {(fault,) for fault in FAULTS}


def test_a_dataset_with_no_references_has_no_truth(empty):
    assert fitted(empty, export("a.jsonl", prompt=TEXTS, category=LABELS)).history.columns.truth is None
    assert {key for line in job_lines() for key in line} == {"prompt", "category"}


@pytest.mark.parametrize("key", ["inputRecord", "conversationTurns", "modelInput"])
def test_a_jobs_file_is_named_for_what_it_is(empty, key):
    history = export("a.jsonl", **{key: [{"prompt": text} for text in TEXTS], "label": LABELS})
    assert "not a history" in refusal(empty, history)


def test_the_outputs_of_real_jobs_are_refused(empty, shared):
    outputs = list((shared / "aws/job-outputs").glob("*.jsonl"))
    assert outputs
    for output in outputs:
        assert "the output of a Bedrock evaluation job" in refusal(empty, output)
