"""`allocation: waves` through the command: what is bought, what is not, and that neither changes the verdict."""

import json

import pytest

from orchestrator.sandbox import Fault, Reply
from tests.project import BOTH, CALLS, CHEAPER, JUDGED, LARGER, PROGRAMMATIC, WRONG, criterion, history, script
from tests.waiting import replies_held, wait_until

MATCH = {"metric": "match", "at_least": 0.7, "each_category_at_least": 0.6}
PRICED = {
    "larger": {"model": LARGER, "usd_per_million": {"input": 3, "output": 15}},
    "cheaper": {"model": CHEAPER, "usd_per_million": {"input": 0.06, "output": 0.24}},
}
CHEAPER_IS_WRONG = Reply(model="nova-lite", text=WRONG)
UNAVAILABLE = {"code": "ServiceUnavailableException", "status": 503}


@pytest.fixture
def waves(project, aws):
    """A cap of 128 rows, 64 a category. The waves hold 8, 8, 16, 32, 48 and 64 of each."""
    project.rows(history(written=64, phone=64))
    project.configure(
        sample={"size": 128, "seed": 1, "allocation": "waves"}, criterion=criterion(MATCH, rule="confidence")
    )
    aws.script = script()
    return project


def wrong_in_phone(last_digits):
    return [Reply(prompt=f"<phone {n}>", text=WRONG) for n in range(64) if str(n)[-1] in last_digits]


def calls(aws):
    return sum(request.operation in CALLS for request in aws.requests)


def jobs(aws):
    return sum(request.operation == "CreateEvaluationJob" for request in aws.requests)


def decided(outcome):
    """All of a verdict that the order and number of calls must not change."""
    keys = ("verdict", "checks", "stop", "value")
    return {name: [found[key] for key in keys] for name, found in outcome.json["candidates"].items()}


def test_a_candidate_that_is_always_wrong_costs_eight_rows_a_category(waves, aws):
    aws.script = script(Reply(text=WRONG))
    waves.sign()

    outcome = waves.run()

    assert outcome.code == 3
    assert calls(aws) == 16
    assert outcome.json["candidates"]["larger"]["stop"] == {"reason": "failed", "wave": 1, "rows": {"harness": 16}}


def test_a_perfect_candidate_passes_at_the_first_wave_that_may_pass_it(waves, aws):
    waves.sign()

    outcome = waves.run()

    assert outcome.code == 0
    assert calls(aws) == 32
    # 16 of 16 at a tenth of alpha: 0.005 ** (1 / 16)
    assert outcome.check("match", "phone")["deciding_lower"] == pytest.approx(0.71810, abs=1e-5)
    assert outcome.check("match", "phone")["wave"] == 3


def test_a_settled_category_is_no_longer_drawn(waves, aws):
    aws.script = script(*wrong_in_phone("05"))
    waves.sign()

    outcome = waves.run()

    assert outcome.check("match", "written")["rows"] == 16
    assert outcome.check("match", "phone")["rows"] > outcome.check("match")["rows"] / 2
    assert calls(aws) == outcome.check("match")["rows"] / 2 + outcome.check("match", "phone")["rows"]


def test_no_job_is_launched_for_a_candidate_that_the_harness_has_ruled_out(waves, aws):
    aws.script = script(CHEAPER_IS_WRONG)
    waves.sign(candidates=BOTH, jobs=PROGRAMMATIC | JUDGED)

    outcome = waves.run()

    assert outcome.code == 0
    launched = json.loads(waves.cli("status", "--json").out)[0]["jobs"]
    assert sorted((job["candidate"], job["kind"]) for job in launched) == [
        ("larger", "judge"),
        ("larger", "programmatic"),
    ]


def test_all_rows_measures_everything_and_changes_no_verdict(waves, aws):
    aws.script = script(CHEAPER_IS_WRONG, *wrong_in_phone("3"))
    waves.sign(candidates=BOTH, jobs=PROGRAMMATIC)
    first = waves.run()

    whole = waves.run("--if-changed", "--all-rows")

    assert decided(whole) == decided(first)
    assert calls(aws) == 256
    assert whole.json["candidates"]["cheaper"]["operations"]["counts"]["requests"] == 128
    assert waves.cli("report", "--format", "csv").out.count('"programmatic"') == 256


def test_the_cheapest_candidate_that_passes_spares_every_dearer_one(waves, aws):
    waves.sign(candidates=PRICED)

    outcome = waves.run()

    assert outcome.code == 0
    assert outcome.json["recommended"] == "cheaper"
    assert outcome.json["candidates"]["larger"]["verdict"] == "NOT-NEEDED"
    assert calls(aws) == 32
    for form in ("text", "html", "html-no-text", "markdown", "junit"):
        assert "cheaper costs less and passes" in " ".join(waves.cli("report", "--format", form).out.split()), form
    assert 'errors="0"' in waves.cli("report", "--format", "junit").out.splitlines()[1]


def test_a_dearer_candidate_is_measured_when_the_cheaper_fails(waves, aws):
    aws.script = script(CHEAPER_IS_WRONG)
    waves.sign(candidates=PRICED)

    assert waves.run().json["recommended"] == "larger"
    assert calls(aws) == 16 + 32


@pytest.mark.parametrize(("choose", "bought"), [(None, 64), ("cheapest", 32)])
def test_with_a_value_block_every_candidate_that_could_pass_is_measured(waves, aws, choose, bought):
    value = {"calls_per_week": 100, "cost_per_miss": 50, "baseline": 0.5}
    waves.sign(candidates=PRICED, value=value, criterion__choose=choose)

    assert waves.run().code == 0
    assert calls(aws) == bought


@pytest.mark.parametrize("answers", ["job", "harness"])
def test_a_check_on_a_job_is_tried_on_half_of_the_rows_first(waves, aws, answers):
    waves.write("judge.yaml", {"model": "amazon.nova-pro-v1:0", "metrics": ["Builtin.Correctness"], "answers": answers})
    waves.sign(jobs=JUDGED, criterion__checks=[MATCH, {"metric": "judge.Correctness", "at_least": 0.7}])

    outcome = waves.run()

    assert outcome.code == 0
    assert outcome.check("judge.Correctness")["rows"] == 64
    assert outcome.check("match")["rows"] == 32
    assert jobs(aws) == 1


def test_an_evaluation_with_only_jobs_goes_on_across_detach_and_buys_no_row_twice(waves, aws):
    aws.script = script(*wrong_in_phone("05"), job_seconds=600)
    waves.sign(harness=None, jobs=PROGRAMMATIC, criterion__checks=[{"metric": "match", "each_category_at_least": 0.67}])
    assert waves.run("--detach").code == 5

    while (outcome := waves.run("--detach")).code == 5:
        aws.finish_jobs()

    sent = [json.loads(path.read_text())["rows"] for path in sorted(waves.folder(outcome).glob("*/*/*.rows.json"))]
    assert list(map(len, sent)) == [64, 32]
    assert len({*sent[0], *sent[1]}) == 96
    assert outcome.check("match", "phone")["hits"] == 51
    assert jobs(aws) == 2


def test_a_kill_within_a_wave_changes_nothing(waves, aws):
    aws.script = script(*wrong_in_phone("05"))
    waves.sign()
    with replies_held(after=36) as held, waves.spawn("run") as process:
        wait_until(lambda: len(held) == 4, process)
        process.kill()
    assert "is not finished" in waves.cli("report", next(waves.root.glob("runs/2*"))).err

    resumed = waves.run()

    used = resumed.json["candidates"]["larger"]["stop"]["rows"]["harness"]
    assert used <= calls(aws) <= used + 4
    assert decided(waves.run("--if-changed", "--all-rows")) == decided(resumed)


def test_an_unchanged_run_buys_nothing_again_on_another_machine(waves, aws, tmp_path):
    waves.sign(aws__state="s3")
    first = waves.run()
    (waves.root / "runs").rename(tmp_path / "elsewhere")

    again = waves.run("--if-changed")

    assert decided(again) == decided(first)
    assert calls(aws) == 32


def test_rows_lost_to_the_service_count_against_a_go(waves, aws):
    aws.script = script(
        faults=[Fault(operation="Converse*", prompt=f"<phone {n}>", **UNAVAILABLE) for n in range(0, 64, 3)]
    )
    waves.sign(harness__attempts=1)

    outcome = waves.run()

    assert outcome.code == 4
    assert outcome.check("match", "phone")["unscored"] > 0
    aws.script = script()
    assert waves.run("--if-changed").code == 0


def test_the_hold_out_is_bought_in_waves_too(waves, aws):
    waves.rows(history(written=160, phone=160))
    waves.sign(sample__holdout=128)

    assert waves.run().code == 6
    assert waves.run("--holdout").code == 0
    assert calls(aws) == 64


def test_every_kind_of_check_is_decided(waves, aws):
    checks = [
        MATCH,
        {"metric": "latency_p95", "at_most": 60},
        {"metric": "cost_per_call", "at_most": 1},
        {"metric": "annual_value", "at_least": 1000},
        {"metric": "missing", "at_most": 0.3},
    ]
    value = {"calls_per_week": 100, "cost_per_miss": 50, "baseline": 0.5}
    waves.sign(candidates={"larger": PRICED["larger"]}, value=value, criterion__checks=checks)

    outcome = waves.run()

    assert outcome.code == 0
    assert outcome.check("annual_value")["rows"] == 32
    # 95% at three tenths of alpha takes 82 rows without a slow one.
    assert outcome.check("latency_p95")["rows"] == 96
    assert outcome.check("cost_per_call")["rows"] == 96


def test_a_candidate_far_over_its_cost_ceiling_stops_at_once(waves, aws):
    checks = [MATCH, {"metric": "cost_per_call", "at_most": 1e-9}]
    waves.sign(candidates={"larger": PRICED["larger"]}, criterion__checks=checks)

    assert waves.run().code == 3
    assert calls(aws) == 16


def test_a_check_on_peoples_marks_waits_for_them_with_every_row_answered(waves, aws):
    waves.sign(criterion__checks=[MATCH, {"metric": "human.correct", "at_least": 0.7}])

    outcome = waves.run()

    assert outcome.code == 4
    assert "no review has been imported" in outcome.json["candidates"]["larger"]["reason"]
    assert calls(aws) == 128


class TestAnAcceptedCandidate:
    @pytest.fixture(autouse=True)
    def accepted(self, waves):
        waves.sign()
        assert waves.run().code == 0
        assert waves.cli("accept", "latest", "--by", "Service manager").code == 0

    def test_it_is_measured_on_all_rows_and_keeps_its_go_until_shown_to_be_worse(self, waves, aws):
        aws.script = script(*wrong_in_phone("0357"))

        outcome = waves.run()

        assert outcome.code == 0
        assert outcome.check("match", "phone")["hits"] == 38
        assert calls(aws) == 32 + 128
        aws.script = script(*wrong_in_phone("013579"))
        assert waves.run().code == 3

    def test_with_another_prompt_it_must_pass_again(self, waves, aws):
        aws.script = script(*wrong_in_phone("0357"))
        waves.write("user.j2", "Changed: {{ text }}")

        assert waves.run().code == 4


def test_a_gate_that_is_signed_after_acceptance_reads_all_rows_from_the_second_re_evaluation_on(waves, aws):
    waves.sign()
    waves.run()
    waves.cli("accept", "latest", "--by", "Service manager")
    waves.sign(criterion__checks=[MATCH | {"no_regression": "overall"}])

    def paired_rows():
        return [check["rows"] for check in waves.run().json["candidates"]["larger"]["checks"] if check["regression"]]

    assert paired_rows() == [32]
    assert paired_rows() == [128]


def test_waves_need_the_confidence_rule(waves):
    waves.configure(criterion__rule="estimate")

    assert "needs `criterion.rule: confidence`" in waves.cli("sample").err
