"""An evaluation job that someone else ran, as a candidate."""

import json
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.common.text import canonical
from orchestrator.records.rows import Row
from orchestrator.sandbox import Reply
from orchestrator.sources.supplied.prompt_frames import prompts_of
from tests.project import CALLS, JUDGED, WRONG, criterion, history, script

FILE = {"console": {"answers": {"job": "output.jsonl"}}}
CORRECT = criterion({"metric": "job.Correctness", "at_least": 0.8})


def line(text, *, answer="SEAL-1", reference="SEAL-1", score=1):
    return {
        "inputRecord": {"prompt": f"Pick parts for: {text}\nAnswer:", "referenceResponse": reference},
        "modelResponses": [{"response": answer}],
        "automatedEvaluationResult": {"scores": [{"metricName": "Builtin.Correctness", "result": score}]},
    }


def imported(project, lines, **blocks):
    project.write("output.jsonl", "\n".join(map(json.dumps, lines)))
    project.sign(**{"candidates": FILE, "aws": None, "harness": None, "prompt": None, "criterion": CORRECT, **blocks})
    return project.run()


def test_a_real_output_becomes_a_scorecard_with_the_jobs_own_scores(project, shared):
    path = shared / "aws/job-outputs/programmatic_qa_three_metrics_2025-01.jsonl"
    lines = [json.loads(text) for text in path.read_text().splitlines()]
    records = [each["inputRecord"] for each in lines]
    project.rows(
        [
            {"id": n, "text": record["prompt"].splitlines()[1], "category": "all", "truth": record["referenceResponse"]}
            for n, record in enumerate(records)
        ]
    )
    checks = criterion({"metric": "job.Accuracy", "at_least": 0.9}, {"metric": "job.Robustness", "at_most": 90})
    project.sign(
        candidates={"console": {"answers": {"job": str(path)}}},
        criterion=checks,
        sample__size=40,
        history__list_separator="<OR>",
        aws=None,
        harness=None,
        prompt=None,
    )

    outcome = project.run()

    scores = [score for each in lines for score in each["automatedEvaluationResult"]["scores"]]
    for name in ("Accuracy", "Robustness"):
        found = outcome.check(f"job.{name}", candidate="console")
        assert found["unscored"] == 0
        assert found["estimate"] == pytest.approx(fmean(s["result"] for s in scores if s["metricName"] == name))
    assert "job.Toxicity" in (project.folder(outcome) / "scorecard.html").read_text()


def test_a_job_is_fetched_by_its_arn_and_no_model_is_called(project, aws):
    aws.script = script(Reply(prompt="<phone", text=WRONG))
    project.sign(harness=None, jobs=JUDGED)
    launched = project.run()
    arn = json.loads((project.folder(launched) / "judge/larger/jobs.jsonl").read_text().splitlines()[-1])["arn"]
    project.sign(name="later", candidates={"console": {"answers": {"job": arn}}}, jobs=None, criterion=CORRECT)

    outcome = project.run()

    assert outcome.check("job.Correctness", candidate="console")["estimate"] == pytest.approx(0.7)
    assert outcome.json["sandbox"]
    assert len(aws.calls("CreateEvaluationJob")) == 1
    assert not aws.calls(*CALLS)
    assert not project.cli("plan", "--offline").err


def test_a_row_that_the_job_lacks_is_unscored_and_takes_no_longer_cases_answer(project):
    rows = history(written=14, phone=6)
    lines = [line(row["text"]) for row in rows[1:]] + [line(f"{rows[0]['text']} and more")]

    assert imported(project, lines).check("job.Correctness", candidate="console")["unscored"] == 1


def test_a_score_against_another_reference_is_left_out(project):
    lines = [line(row["text"], answer="PUMP-9", reference="PUMP-9") for row in history(written=14, phone=6)]

    outcome = imported(project, lines)

    assert outcome.json["verdict"] == "INCONCLUSIVE"
    assert outcome.check("job.Correctness", candidate="console")["unscored"] == 20


def test_a_judge_that_passed_wrong_answers_gives_no_confirmed_go(project):
    project.rows(rows := history(written=100))
    lines = [line(row["text"], answer="PUMP-9") for row in rows]

    outcome = imported(project, lines, sample__size=100)

    assert not outcome.json["candidates"]["console"]["confirmed"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([line("something else")], "none of the job's 1 prompt holds"),
        ([{"prompt": "a dataset, and no output"}], "holds no job result"),
        ([line("<phone 1>") | {"automatedEvaluationResult": None}], "has no score job.Correctness"),
    ],
)
def test_an_output_that_does_not_fit_is_refused(project, lines, message):
    assert message in imported(project, lines).err


WORDS = st.lists(st.sampled_from(["pump", "seal", "leaks", "the", "hot"]), min_size=1, max_size=3).map(" ".join)


@given(st.lists(WORDS, min_size=3, max_size=12, unique=True), st.sampled_from(["north", "1", "mine 7"]))
def test_each_row_finds_its_own_prompt_though_texts_hold_one_another(texts, site):
    rows = [Row(str(n), text, "all", (), context={"site": f"{site}-{n % 2}"}) for n, text in enumerate(texts)]
    prompts = {row.id: canonical(f"At {row.context['site']}: [{row.text}] Reply.") for row in rows}

    assert prompts_of(rows, set(prompts.values())) == prompts


def test_a_jobs_judge_that_passes_wrong_answers_gives_no_final_go(project):
    outcome = imported(project, [line(row["text"], answer="PUMP-9") for row in history(written=14, phone=6)])

    assert outcome.code == 6
    assert outcome.json["candidates"]["console"]["not_final"] == "judge_unchecked"
