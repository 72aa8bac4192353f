import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.sources.jobs.job_output import read_output
from tests.project import BUCKET, JUDGE, REGION, criterion, script

REAL = (
    "judge_byoi_low_scores_2026-08.jsonl",
    "judge_category_nova_lite_2025-05.jsonl",
    "programmatic_custom_toxicity_2025-01.jsonl",
    "programmatic_qa_three_metrics_2025-01.jsonl",
)
SYNTHETIC = {
    "judge_own_answers.jsonl": "judge_byoi_low_scores_2026-08.jsonl",
    "judge_with_category.jsonl": "judge_category_nova_lite_2025-05.jsonl",
    "programmatic_three_metrics.jsonl": "programmatic_qa_three_metrics_2025-01.jsonl",
}
"""Each synthetic file, and the real one whose shape it has."""
SYNTHETIC_FOLDER = Path(__file__).parent / "job_outputs"
LINE = {
    "automatedEvaluationResult": {"scores": [{"metricName": "Accuracy", "result": 1, "evaluatorDetails": [{}]}]},
    "inputRecord": {"prompt": "p", "referenceResponse": "r", "category": "c"},
    "modelResponses": [{"response": "a"}],
}


@pytest.fixture(params=[*SYNTHETIC, *REAL])
def output(request):
    folder = request.getfixturevalue("shared") / "aws/job-outputs" if request.param in REAL else SYNTHETIC_FOLDER
    return folder / request.param


def shape(value):
    match value:
        case dict():
            return tuple((key, shape(item)) for key, item in value.items())
        case list():
            return frozenset(map(shape, value))
    return type(value)


@pytest.mark.parametrize(("synthetic", "real"), SYNTHETIC.items())
def test_a_synthetic_file_has_the_shape_of_a_real_one(shared, synthetic, real):
    def shapes(path):
        return {shape(json.loads(line)) for line in path.read_bytes().splitlines()}

    assert shapes(SYNTHETIC_FOLDER / synthetic) == shapes(shared / "aws/job-outputs" / real)


def means_of(records, kind):
    results = defaultdict(list)
    for record in records:
        for score in record["automatedEvaluationResult"]["scores"]:
            results[f"{kind}.{score['metricName'].split('.')[-1]}"].append(score["result"])
    return {metric: fmean(values) for metric, values in results.items()}


def test_an_output_file_is_read_whole(output):
    content, kind = output.read_bytes(), output.name.split("_")[0]
    rows = list(read_output(content, kind))

    means = {metric: fmean(row.scores[metric].value for row in rows) for metric in rows[0].scores}
    assert means == pytest.approx(means_of(map(json.loads, content.splitlines()), kind))
    assert all(row.reply.text for row in rows)


def test_an_output_file_folds_to_its_own_means_through_the_command(project, aws, output):
    """The file's records, twice over so that even one is a sample, stand in for a job's output."""
    kind = output.name.split("_")[0]
    records = [json.loads(line) for line in output.read_bytes().splitlines()] * 2
    expected = means_of(records, kind)
    inputs = [record["inputRecord"] for record in records]
    project.rows(
        [
            {"id": n, "text": i["prompt"], "category": "all", "truth": i["referenceResponse"]}
            for n, i in enumerate(inputs)
        ]
    )
    project.write("user.j2", "{{ text }}")
    metrics = [f"Builtin.{metric.split('.')[1]}" for metric in expected]
    project.write("judge.yaml", {"model": JUDGE, "metrics": metrics})
    checks = [{"metric": m, "at_most" if m.endswith(("Toxicity", "Robustness")) else "at_least": 0} for m in expected]
    project.sign(
        sample__size=len(records),
        history__list_separator=None,
        prompt__answer_field=None,
        harness=None,
        jobs={"judge": "judge.yaml"} if kind == "judge" else {"programmatic": {"metrics": metrics}},
        criterion=criterion(*checks),
    )
    aws.script = script(job_seconds=600)
    project.run("--detach")
    aws.finish_jobs()
    s3 = aws.session(REGION).client("s3")
    (key,) = (o["Key"] for o in s3.list_objects_v2(Bucket=BUCKET)["Contents"] if o["Key"].endswith("_output.jsonl"))
    for sent in inputs:
        sent["category"] = "all"
        sent.pop("modelResponses", None)
    s3.put_object(Bucket=BUCKET, Key=key, Body="\n".join(map(json.dumps, reversed(records))))
    ran = project.run()

    assert {metric: ran.check(metric)["estimate"] for metric in expected} == pytest.approx(expected)
    assert {ran.check(metric)["unscored"] for metric in expected} == {0}


@pytest.mark.parametrize("result", ["null", "NaN", '"Pass"', "true", "1.5", "-1", "[1]"])
def test_only_a_number_in_range_is_a_score(result):
    line = json.dumps(LINE).replace('"result": 1', f'"result": {result}')
    (row,) = read_output(line.encode(), "programmatic")

    assert row.scores["programmatic.Accuracy"].value is None


@given(st.data())
def test_a_mangled_line_is_a_sound_row_or_none(data):
    line = json.dumps(LINE).encode()
    start = data.draw(st.integers(0, len(line)))
    end = data.draw(st.integers(start, min(start + 30, len(line))))
    patch = data.draw(st.binary(max_size=4) | st.sampled_from([b"null", b"[]", b"{}", b'"\\ud800"', b"[" * 5000]))
    rows = list(read_output(line[:start] + patch + line[end:], "programmatic"))

    assert all(score.value is None or 0 <= score.value <= 1 for row in rows for score in row.scores.values())


@pytest.mark.parametrize(("stop_reason", "said"), [("END_TURN", "a"), ("MAX_TOKENS", ""), ("GUARDRAIL_INTERVENED", "")])
def test_a_stop_reason_in_capitals_counts(stop_reason, said):
    line = json.dumps(LINE | {"modelResponses": [{"response": "a", "stopReason": stop_reason}]})
    (row,) = read_output(line.encode(), "programmatic")

    assert row.reply.said == said
