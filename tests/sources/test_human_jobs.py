"""A job that a work team rates, from the request to the verdict."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from orchestrator import Evaluation, EvaluationError
from orchestrator.runs import opening
from orchestrator.sandbox import Job, Reply, RowFault, Score
from orchestrator.sources.jobs.human_job import HumanJob
from tests.account.helpers import refused_by
from tests.project import BOTH, BUCKET, CALLS, REGION, WRONG, criterion, history, script

FLOW = f"arn:aws:sagemaker:{REGION}:000000000000:flow-definition/fitters"
OUTPUT = f"s3://{BUCKET}/ratings"
METRICS = [
    {"name": "usable", "description": "Would you load this?"},
    {"name": "clear", "rating_method": "IndividualLikertScale"},
]
PEOPLE = {"flow_definition": FLOW, "instructions": "5 is best.", "metrics": METRICS, "workers_per_row": 2}
JOBS = {"human": "people.yaml", "poll_seconds": 0.01, "deadline_minutes": 1e-9}
USABLE = {"metric": "human.usable", "at_least": 0.7}
DAYS = Job(kind="human", seconds=10**6)


@pytest.fixture
def people(project, aws):
    aws.script = script(jobs=[DAYS])
    aws.add_work_team(REGION, "fitters", output=OUTPUT, workers=2)
    project.write("people.yaml", PEOPLE)
    project.configure(jobs=JOBS, criterion=criterion(USABLE))
    return project


def launches(aws):
    return [call.params for call in aws.calls("CreateEvaluationJob") if "human" in call.params["evaluationConfig"]]


def rated(project, aws):
    assert project.run().code == 5
    aws.finish_jobs()
    return project.run()


def test_a_run_leaves_the_job_to_its_workers_and_a_later_one_gives_the_verdict(people, aws):
    one_worker = Score(metric="usable", prompt="<written 0>", result=False, times=1)
    aws.script = script(Reply(prompt="<phone 1>", text=WRONG), jobs=[DAYS], scores=[one_worker])
    people.sign(criterion=criterion(USABLE, {"metric": "human.clear", "at_least": 0.9}))

    first, second = people.run(), people.run()
    status = people.cli("status").out
    aws.finish_jobs()
    done = people.run()

    assert [first.code, second.code, done.code] == [5, 5, 0]
    assert "people are rating" in first.json["waiting"][0]
    assert "InProgress" in status
    assert done.json["run"] == first.json["run"]
    assert done.check("human.usable")["estimate"] == pytest.approx(18.5 / 20)
    assert done.check("human.clear")["estimate"] == pytest.approx(19 / 20)
    assert done.check("human.clear")["source"] == "workers"
    (request,) = launches(aws)
    assert "precomputedInferenceSource" in request["inferenceConfig"]["models"][0]
    assert len(aws.calls(*CALLS)) == 20
    assert "human.usable" in (people.folder(done) / "decision.md").read_text()


def test_it_holds_no_models_place_and_follows_the_candidates_other_jobs(people, aws):
    same_model = {"larger": BOTH["larger"], "again": BOTH["larger"] | {"prompt": {"max_tokens": 99}}}
    people.sign(candidates=same_model, jobs=JOBS | {"programmatic": {}, "deadline_minutes": 10})

    assert people.run().code == 5

    kinds = [next(iter(call.params["evaluationConfig"])) for call in aws.calls("CreateEvaluationJob")]
    assert sorted(kinds) == ["automated", "automated", "human", "human"]
    assert kinds[0] == "automated"


@pytest.mark.parametrize(("days", "change", "jobs"), [(45, {}, 1), (45, {"candidates": BOTH}, 2), (200, {}, 2)])
def test_evidence_does_not_age_while_people_work_unless_the_run_was_abandoned(
    people, aws, monkeypatch, days, change, jobs
):
    class Later(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) + timedelta(days=days)

    people.sign()
    people.run()
    monkeypatch.setattr(opening, "datetime", Later)
    people.configure(**change)

    assert people.run().code == 5

    assert len(launches(aws)) == jobs
    assert len(aws.calls(*CALLS)) == 20 * jobs


@pytest.fixture
def waves(people):
    people.rows(history(written=32, phone=32))
    checks = criterion({"metric": "match", "at_least": 0.6}, USABLE, rule="confidence")
    people.configure(sample={"size": 64, "seed": 1, "allocation": "waves"}, criterion=checks)
    return people


def test_under_waves_it_is_launched_once_last_and_not_for_a_candidate_that_is_ruled_out(waves, aws):
    aws.script = script(Reply(model="nova-lite", text=WRONG), jobs=[DAYS])
    waves.sign(candidates=BOTH, jobs=JOBS | {"programmatic": {}, "deadline_minutes": 10})

    done = rated(waves, aws)

    assert done.json["recommended"] == "larger"
    assert done.json["candidates"]["cheaper"]["verdict"] == "NO-GO"
    assert done.check("human.usable")["rows"] == 64
    assert launches(aws) == [aws.calls("CreateEvaluationJob", *CALLS)[-1].params]


def test_nobody_rates_a_candidate_whose_earlier_no_go_stands(waves, aws):
    aws.script = script(Reply(text=WRONG))
    waves.sign()
    assert waves.run().code == 3
    aws.script = script()

    assert waves.run().code == 3

    assert not launches(aws)


def test_nobody_rates_an_accepted_candidate_that_has_already_failed(waves, aws):
    waves.sign()
    assert rated(waves, aws).code == 0
    assert waves.cli("accept", "latest", "--by", "Service manager").code == 0
    assert rated(waves, aws).code == 0
    aws.script = script(Reply(text=WRONG))

    assert waves.run().code == 3

    assert len(launches(aws)) == 2


def test_rows_that_nobody_rated_stay_in_the_denominator(people, aws):
    faults = [RowFault(kind="no_scores", prompt="<phone"), RowFault(kind="missing", prompt="<written 0>")]
    aws.script = script(jobs=[DAYS], row_faults=faults)
    people.sign()

    done = rated(people, aws)

    assert done.code == 4
    assert done.check("human.usable")["estimate"] == pytest.approx(13 / 20)


def test_an_output_in_another_shape_gives_no_verdict_and_is_not_paid_for_again(people, aws):
    aws.script = script(jobs=[DAYS], scores=[Score(metric="usable", prompt="<phone 2>", result="Yes")])
    people.sign()

    refused, again = rated(people, aws), people.run()

    assert [refused.code, again.code] == [1, 1]
    assert "not a human job's result as AWS documents it" in refused.json["candidates"]["larger"]["reason"]
    assert len(launches(aws)) == 1


def output_line(results, wrap=lambda value: value):
    answer = {"answerContent": {"evaluationResults": results}}
    line = {"inputRecord": {"prompt": "p"}, "modelResponses": [{"response": "r"}]}
    return json.dumps(line | {"humanEvaluationResult": wrap({"humanAnswers": wrap(answer)})}).encode()


def rating(name, result, response="0"):
    return {"metricName": name, "modelResponseId": response, "result": result}


@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: [value]])
@pytest.mark.parametrize("thumbs", ["thumbsUpDown", "ThumbsUpDown"])
def test_each_form_that_the_guide_leaves_open_is_read(people, wrap, thumbs):
    results = {thumbs: wrap(rating("usable", True)), "individualLikertScale": wrap(rating("clear", 2))}

    (row,) = HumanJob().output_rows(Evaluation().workspace(priced=False).config, output_line(results, wrap))

    assert {name: score.value for name, score in row.scores.items()} == {"human.usable": 1, "human.clear": 0.25}
    assert row.key == ("p", "", "", "r")


def test_every_other_form_is_refused(people):
    config = Evaluation().workspace(priced=False).config
    lines = [
        *(output_line({"thumbsUpDown": [rating("usable", result)]}) for result in (1, "true")),
        *(output_line({"individualLikertScale": [rating("clear", result)]}) for result in (0, 6, True, 2.5)),
        output_line({"thumbsUpDown": [rating("usable", True, response="1")]}),
        output_line({"thumbsUpDown": [rating("usable", True)] * 2}),
        output_line({"thumbsUpDown": [rating("other", True)]}),
        output_line({"comparisonRank": [rating("clear", 1)]}),
        output_line({}).replace(b"humanEvaluation", b"automatedEvaluation"),
        output_line({}).replace(b"modelResponses", b"responses"),
        output_line({}).replace(b"inputRecord", b"input"),
        output_line({})[:-9],
    ]
    for line in lines:
        with pytest.raises(EvaluationError, match="Line 2"):
            list(HumanJob().output_rows(config, b"\n" + line))


PUBLIC = {"WorkteamArn": f"arn:aws:sagemaker:{REGION}:394669845002:workteam/public-crowd/default", "TaskCount": 2}


@pytest.mark.parametrize(
    ("flow", "settings", "words"),
    [
        ({}, {"flow_definition": f"{FLOW}-2"}, "does not exist"),
        ({}, {"flow_definition": FLOW.replace(REGION, "us-east-1")}, "is in us-east-1"),
        ({}, {"workers_per_row": 1}, "Set `workers_per_row: 2`"),
        ({"FlowDefinitionStatus": "Failed"}, {}, "is Failed"),
        ({"HumanLoopRequestSource": None}, {}, "takes no work from Bedrock"),
        ({"HumanLoopConfig": PUBLIC}, {}, "public workforce"),
    ],
)
def test_a_flow_that_cannot_serve_stops_the_run_before_it_spends(people, aws, flow, settings, words):
    aws.add_work_team(REGION, "fitters", output=OUTPUT, workers=2, **flow)
    people.write("people.yaml", PEOPLE | settings)

    refused = people.run("--explore")

    assert refused.code == 2
    assert words in refused.err
    assert not aws.calls(*CALLS)


def test_the_role_and_the_policy_that_setup_gives_are_enough(people, aws):
    setup = Evaluation().setup(consent=lambda _: True)
    people.settings = json.loads((people.root / "evaluation.yaml").read_bytes())
    people.sign()
    aws.requests.clear()

    assert rated(people, aws).code == 0

    assert aws.calls("DescribeFlowDefinition")
    assert refused_by(setup.caller_policy, aws.requests) == []


def test_plan_prices_each_workers_task_and_the_cap_holds(people, aws):
    people.sign(max_spend_usd=5)

    planned = people.cli("plan", "--offline", "--json").json

    assert planned["purchases"][-1]["usd"] == pytest.approx([8.4, 8.4])  # 20 rows, 2 workers, 0.21 each.
    assert "human.usable" not in planned["outlook"]["left_out"]
    assert "max_spend_usd" in people.run().err
    assert not launches(aws)


def test_cleanup_spares_a_job_until_it_is_stopped(people, aws):
    people.sign()
    people.run()

    spared = people.cli("cleanup", "--yes")
    stopped = people.cli("stop")
    removed = people.cli("cleanup", "--yes")

    assert "is running" in spared.out + spared.err
    assert "Stop" in stopped.out
    assert removed.code == 0
    assert "The flow definition fitters" in removed.out
    assert len(aws.calls("BatchDeleteEvaluationJob")) == 1


def test_a_review_cannot_take_the_name_of_a_rating_and_stays_apart_from_it(people, aws):
    people.sign(criterion=criterion(USABLE, {"metric": "human.correct", "at_least": 0.7}))

    done = rated(people, aws)

    assert done.check("human.usable")["outcome"] == "pass"
    assert done.check("human.correct")["note"] == "no review has been imported"
    assert "rated in the human job" in people.cli("review", "export", "--name", "usable").err


def test_new_instructions_need_a_new_signature_and_a_new_price_does_not(people):
    people.sign()
    people.write("people.yaml", PEOPLE | {"usd_per_task": 3})
    assert people.run().code == 5
    people.write("people.yaml", PEOPLE | {"instructions": "Be kind."})
    assert "instructions" in people.run().err


@pytest.mark.parametrize(
    ("settings", "metrics", "words"),
    [
        ({"harness": None}, METRICS, "rates answers, so it needs"),
        ({"criterion": criterion(USABLE | {"review_rows": 5})}, METRICS, "rates every row"),
        ({}, METRICS * 2, "which another metric has"),
        ({}, [{"name": "best", "rating_method": "ComparisonRank"}], "not allowed"),
    ],
)
def test_settings_that_cannot_work_are_refused(project, settings, metrics, words):
    project.write("people.yaml", PEOPLE | {"metrics": metrics})
    project.configure(jobs=JOBS, **settings)
    assert words in project.cli("sample").err


def test_the_sandbox_stands_in_for_a_work_team_in_another_account(project):
    project.write("people.yaml", PEOPLE | {"flow_definition": FLOW.replace("000000000000", "111122223333")})
    project.sign(jobs=JOBS, criterion=criterion(USABLE))

    waiting = project.run("--sandbox")

    assert waiting.code == 5, waiting.err
    assert "people are rating" in waiting.json["waiting"][0]


def test_answers_that_no_bedrock_model_gave_are_rated_too(people, aws):
    people.rows([row | {"app": "SEAL-1"} for row in history(written=14, phone=6)])
    people.sign(candidates={"larger": {"answers": {"column": "app"}}}, harness=None, prompt={"user": "user.j2"})

    assert rated(people, aws).code == 0

    assert not aws.calls(*CALLS)
