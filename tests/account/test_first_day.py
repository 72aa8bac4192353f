"""What a new account meets: each refusal is found early where it can be, and comes with the advice that fits."""

import json
from datetime import timedelta

import pytest

from orchestrator.sandbox import Fault, Quota
from orchestrator.sources.jobs import job_waits
from tests.account.helpers import EVERYTHING, SENDING
from tests.project import BOTH, CALLS, CHEAPER, PROGRAMMATIC, script

SONNET = "au.anthropic.claude-sonnet-4-6"
FABLE = "global.anthropic.claude-fable-5-1"
DATES = "Legacy from 2026-10-08, end of life on 2027-04-08"


def doctor_on(project, subject):
    found = project.cli("doctor", "--json").json
    return [(each["state"], each["message"]) for each in found if each["subject"] == subject]


def refusal_of(project, model):
    project.sign(candidates={"larger": {"model": model}})
    candidate = project.run().json["candidates"]["larger"]
    assert candidate["verdict"] == "NOT-EVALUATED"
    return candidate["reason"]


@pytest.mark.parametrize(
    ("account", "model", "advice"),
    [
        ({"denied_regions": ["ap-southeast-4"]}, SONNET, "needs every one of its Regions allowed"),
        ({"new_account": True}, SONNET, "Anthropic needs its first-use form"),
        ({"new_account": True}, "au.anthropic.claude-sonnet-4-5-20250929-v1:0", "Choose a current one"),
        ({"today": "2027-04-08"}, "au.anthropic.claude-sonnet-4-5-20250929-v1:0", "Choose a current one"),
        ({}, FABLE, "needs the mode aws_review"),
        ({"quotas": [Quota(tokens=0, listed="absent")]}, CHEAPER, "can be zero, which no wait mends"),
    ],
)
def test_a_refusal_gets_its_own_advice_and_not_setups_policy(project, aws, account, model, advice):
    aws.script = script(**account)
    reason = refusal_of(project, model)
    assert advice in reason
    assert "`bedrock-eval setup` prints" not in reason


@pytest.mark.parametrize(
    ("model", "before", "after", "words"),
    [
        (SONNET, {"new_account": True}, {}, "first-use form"),
        (FABLE, {"retention_mode": "default"}, {"retention_mode": "aws_review"}, "retention mode, default"),
    ],
)
def test_doctor_finds_a_missing_form_or_retention_mode_until_it_is_mended(project, aws, model, before, after, words):
    project.configure(candidates={"larger": {"model": model}, "cheaper": {"model": CHEAPER}})
    aws.script = script(**before)
    assert words in dict(doctor_on(project, "candidate larger"))["problem"]
    assert "problem" not in dict(doctor_on(project, "candidate cheaper"))
    aws.script = script(**after)
    assert project.cli("doctor").code == 0


def test_doctor_and_the_scorecard_give_a_models_last_dates(project, aws):
    aws.script = script()
    project.sign(candidates=BOTH)
    assert DATES in dict(doctor_on(project, "candidate larger"))["note"]
    folder = project.folder(project.run())
    for name in ("scorecard.html", "decision.md"):
        page = (folder / name).read_text()
        assert DATES in page
        assert page.count("is being retired") == 1


def test_a_region_without_evaluation_jobs_is_found_before_the_harness_is_paid_for(project, aws):
    aws.script = script()
    role = aws.provision("ap-southeast-4", "in-melbourne")
    place = {"region": "ap-southeast-4", "bucket": "in-melbourne", "role_arn": role}
    project.sign(aws=place, jobs=PROGRAMMATIC, candidates={"larger": {"model": SONNET}})
    outcome = project.run()
    assert outcome.code == 2
    assert "is ap-southeast-4, where Bedrock offers this account no evaluation jobs" in outcome.err
    assert not aws.calls(*SENDING)
    project.sign(jobs=None)
    assert project.run().code == 0


@pytest.mark.parametrize("zero", [{"tokens": 0}, {"requests": 0}, {"tokens_per_day": 0}])
def test_a_candidate_with_a_quota_of_zero_gets_no_call_and_no_job(project, aws, zero):
    aws.script = script(quotas=[Quota(model="nova-lite", **zero)])
    project.sign(candidates=BOTH, jobs=PROGRAMMATIC)
    found = project.run().json["candidates"]
    assert found["larger"]["verdict"] == "GO"
    assert "however long you wait. Request an increase" in found["cheaper"]["reason"]
    assert not [request for request in aws.calls(*CALLS, "CreateEvaluationJob") if request.model == CHEAPER]


def test_a_judge_with_a_quota_of_zero_stops_the_run_before_it_spends(project, aws):
    aws.script = script(quotas=[Quota(model="nova-pro", tokens=0)])
    project.sign(**EVERYTHING)
    outcome = project.run()
    assert outcome.code == 2
    assert "amazon.nova-pro-v1:0 has a quota of zero" in outcome.err
    assert not aws.calls(*SENDING)


def test_a_quota_whose_name_lacks_the_provider_is_found(project, aws):
    aws.script = script(quotas=[Quota(tokens=123_000, names_provider=False)])
    assert dict(doctor_on(project, "candidate larger, quota"))["ok"].startswith("123,000 tokens a minute")


def test_the_cross_model_daily_quota_is_shown_but_never_set_against_raw_tokens(project, aws):
    aws.script = script(cross_model_tokens_per_day=7)
    project.sign(quota={"peak_calls_per_minute": 1, "calls_per_day": 1000})
    assert "7 price-weighted tokens a day" in dict(doctor_on(project, "candidate larger, quota"))["ok"]
    outcome = project.run()
    assert outcome.json["candidates"]["larger"]["operations"]["quota"]["configured"]["share"] < 0.01
    assert "weighted by price" in (project.folder(outcome) / "decision.md").read_text()


def test_the_wider_role_is_offered_when_the_narrow_one_is_refused_and_then_works(project, aws, monkeypatch):
    monkeypatch.setattr(job_waits, "ROLE_WORKS_WITHIN", timedelta())
    aws.script = script(jobs_need_wide_role=True)

    def set_up_and_run(**settings):
        project.configure(**settings)
        assert project.cli("setup", "--yes").code == 0
        project.settings = json.loads((project.root / "evaluation.yaml").read_bytes())
        return project.run()

    project.sign(harness=None, jobs=PROGRAMMATIC)
    assert "set `aws.wide_jobs_role: true`" in set_up_and_run().json["candidates"]["larger"]["reason"]
    assert set_up_and_run(aws__wide_jobs_role=True).code == 0


@pytest.mark.parametrize(("size", "warnings"), [(4000, 0), (4100, 1)])
def test_a_prompt_over_4_kb_is_warned_of_and_still_sent(project, aws, size, warnings):
    aws.script = script()
    project.write("user.j2", "\u00e9" * (size // 2) + "{{ text }}")
    project.sign(jobs=PROGRAMMATIC)
    outcome = project.run()
    assert outcome.code == 0
    assert outcome.err.count("over the 4 KB") == warnings


def test_an_account_at_its_limit_of_running_jobs_is_waited_for(project, aws):
    aws.script = script(most_running_jobs=1, job_seconds=600)
    project.sign(candidates=BOTH, harness=None, jobs=PROGRAMMATIC)
    for _ in BOTH:
        waiting = project.run("--detach")
        assert waiting.code == 5
        if len(aws.calls("CreateEvaluationJob")) == 2:
            assert "as many evaluation jobs as AWS allows" in waiting.err
        aws.finish_jobs()
    assert project.run().code == 0
    assert [request.status for request in aws.calls("CreateEvaluationJob")] == [202, 400, 202]


def test_the_quota_on_jobs_ever_created_is_not_waited_for(project, aws):
    aws.script = script(faults=[Fault(operation="CreateEvaluationJob", code="ServiceQuotaExceededException")])
    project.configure(harness=None, jobs=PROGRAMMATIC)
    assert "ServiceQuotaExceededException" in refusal_of(project, CHEAPER)


def test_a_new_role_is_waited_for(project, aws):
    message = "Bedrock was denied access when attempting to assume roleArn"
    aws.script = script(
        faults=[Fault(operation="CreateEvaluationJob", code="ValidationException", message=message, times=3)]
    )
    project.sign(harness=None, jobs=PROGRAMMATIC)
    outcome = project.run()
    assert outcome.code == 0
    assert outcome.err.count("can take two minutes") == 1
    assert len({request.params["jobName"] for request in aws.calls("CreateEvaluationJob")}) == 1


@pytest.mark.parametrize("operation", ["GetEvaluationJob", "CreateEvaluationJob", "GetObject"])
def test_throttling_that_outlasts_the_retries_is_waited_out(project, aws, monkeypatch, operation):
    monkeypatch.setattr("orchestrator.aws.connection.backoff", lambda _: lambda _: 0)
    aws.script = script(faults=[Fault(operation=operation, code="ThrottlingException", status=429, times=20)])
    project.sign(harness=None, jobs=PROGRAMMATIC)
    assert project.run().code == 0
    assert [request.status for request in aws.calls("CreateEvaluationJob")].count(202) == 1
