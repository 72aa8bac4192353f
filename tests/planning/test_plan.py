"""`plan`, and the allocations that `sample` draws, through the real command."""

import pytest

from orchestrator.sandbox import Sandbox
from tests.project import BOTH, CALLS, CHEAPER, JUDGE, JUDGED, LARGER, PROGRAMMATIC, REGION, criterion, history, script

SHARES = {"written": 0.45, "terse": 0.22, "unusual": 0.14, "repeat": 0.10, "phone": 0.09}
RATES = {"input": 3, "output": 15}
PRICED = {"larger": {"model": LARGER, "usd_per_million": RATES}}
BAR = {"metric": "match", "at_least": 0.88}


def plan(project, *flags):
    outcome = project.cli("plan", "--json", *flags)
    assert outcome.code == 0, outcome.err
    return outcome.json


def concerns(planned, kind):
    return [concern["message"] for concern in planned["concerns"] if concern["kind"] == kind]


def prompts_of_100_tokens(project):
    """399 bytes, which the offline estimate takes for 100 tokens."""
    project.write("user.j2", "{{ text.ljust(399, '.') }}")


@pytest.mark.parametrize(("size", "expected"), [(320, [69, 69, 69, 63, 50]), (1000, [204, 198, 198, 198, 198])])
def test_sample_draws_the_reference_allocations(project, size, expected):
    project.rows(history(**dict.fromkeys(SHARES, 250)))
    project.configure(sample={"size": size, "allocation": "decisive", "shares": SHARES})
    table = project.cli("sample").out.splitlines()
    drawn = {cells[0]: int(cells[3]) for cells in map(str.split, table) if cells and cells[0] in SHARES}
    assert drawn == dict(zip(SHARES, expected, strict=True))


def test_jobs_calls_and_cost_are_counted_for_each_source(project):
    prompts_of_100_tokens(project)
    metrics = ["Builtin.Correctness", "Builtin.Completeness"]
    project.write("judge.yaml", {"model": JUDGE, "metrics": metrics, "usd_per_million": RATES})
    project.configure(candidates=PRICED, jobs=PROGRAMMATIC | JUDGED)
    planned = plan(project, "--offline")
    harness, programmatic, judge = purchases = planned["purchases"]
    assert [(p["jobs"], p["calls"], p["judge_calls"]) for p in purchases] == [(0, 20, 0), (1, 20, 0), (1, 20, 40)]
    assert planned["tokens"]["larger"] == {"input": 100, "output": None, "basis": "estimated", "run": None}
    # Twenty calls of 100 tokens in, and from 1 to 100 out.
    assert harness["usd"] == programmatic["usd"] == pytest.approx([0.0063, 0.036])
    assert judge["usd"][0] > harness["usd"][0]
    assert planned["usd"] == pytest.approx([sum(p["usd"][end] for p in purchases) for end in (0, 1)])


def test_one_missing_rate_makes_the_total_unknown_and_not_smaller(project):
    project.configure(candidates=PRICED | {"cheaper": {"model": CHEAPER}})
    assert plan(project, "--offline")["usd"] is None
    assert "Cost is unknown without `usd_per_million` for cheaper." in project.cli("plan", "--offline").out


def test_tokens_are_counted_on_the_base_model_and_nothing_is_bought(project, aws):
    planned = plan(project)
    assert planned["sandbox"] is True
    assert planned["tokens"]["larger"]["basis"] == "counted"
    assert {request.operation for request in aws.requests} == {"GetCallerIdentity", "CountTokens"}
    assert not list(project.root.glob("runs/*/run.json"))


def test_an_application_profile_is_counted_on_the_model_behind_it(project, aws):
    profile = f"arn:aws:bedrock:{REGION}:000000000000:application-inference-profile/k3x9q2"
    aws.script = script(profiles={profile: [f"arn:aws:bedrock:{REGION}::foundation-model/{CHEAPER}"]})
    project.configure(candidates={"own": {"model": profile}})
    assert plan(project)["tokens"]["own"]["basis"] == "counted"
    assert {request.params["modelId"] for request in aws.calls("CountTokens")} == {CHEAPER}


def test_a_model_that_cannot_count_is_estimated_and_the_plan_says_so(project, aws):
    aws.script = script(count_tokens=False)
    project.configure(candidates=BOTH)
    planned = plan(project)
    assert [tokens["basis"] for tokens in planned["tokens"].values()] == ["estimated", "estimated"]
    assert len(aws.calls("CountTokens")) == 2
    assert any("unavailable for cheaper" in note for note in planned["notes"])


def test_an_earlier_run_gives_the_tokens_until_the_prompt_changes(project, aws):
    aws.script = script()
    project.configure(candidates=PRICED)
    counted = plan(project)["tokens"]["larger"]
    run = project.run("--explore").json
    planned = plan(project)
    measured = planned["tokens"]["larger"]
    assert measured["basis"] == "measured"
    assert measured["run"] == run["run"]
    assert counted["input"] == pytest.approx(measured["input"], rel=0.1)
    assert planned["usd"] == pytest.approx([run["candidates"]["larger"]["operations"]["cost"]["run"]] * 2, rel=0.1)
    assert plan(project, "--offline")["tokens"]["larger"]["basis"] == "estimated", "a sandbox run is no real measure"
    project.write("user.j2", "A new prompt: {{ text }}")
    assert plan(project)["tokens"]["larger"]["basis"] == "counted"


def test_offline_asks_aws_nothing(project, aws):
    plan(project, "--offline")
    assert aws.requests == []


def test_no_prompt_is_counted_by_a_model_that_may_run_elsewhere(project, aws):
    project.configure(aws__allowed_regions=["ap-southeast-2"])
    assert any("allowed_regions" in note for note in plan(project)["notes"])
    assert aws.calls("CountTokens") == []


def test_without_credentials_the_plan_is_still_made(project, aws, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    planned = plan(project)
    assert planned["tokens"]["larger"]["basis"] == "estimated"
    assert "credentials are missing" in planned["notes"][0]


def test_without_a_network_the_plan_is_still_made(project, tmp_path, monkeypatch):
    with Sandbox(tmp_path / "gone") as gone:
        monkeypatch.setenv("AWS_ENDPOINT_URL", gone.url)
    planned = plan(project)
    assert planned["outlook"]
    assert "ConnectionError" in planned["notes"][0]


def test_the_sandbox_counts_without_an_aws_block_and_says_so(project):
    project.configure(aws=None)
    assert plan(project)["tokens"]["larger"]["basis"] == "estimated"
    out = project.cli("plan", "--sandbox").out
    assert out.startswith("SANDBOX")
    assert "from CountTokens" in out


def test_planning_the_hold_out_neither_shows_nor_sends_its_rows(project, aws):
    project.rows(history(written=28, phone=12))
    project.configure(sample={"size": 10, "holdout": 30})
    project.cli("sample")
    working = next(project.root.glob("samples/*/datasets/*.jsonl")).read_text()
    held = [row["text"] for row in history(written=28, phone=12) if row["text"] not in working]
    planned = plan(project, "--holdout")
    seen = f"{planned} {project.cli('plan', '--holdout').out} {[request.params for request in aws.requests]}"
    assert planned["rows"] == {"written": 21, "phone": 9}
    assert len(held) == 30
    assert "Callout: <" in seen
    assert not any(text in seen for text in held)
    assert not aws.calls(*CALLS)


def test_a_variant_tried_on_the_hold_out_lowers_the_next_ones_chance(project, aws):
    aws.script = script()
    project.rows(history(written=28))
    at_least_80 = criterion({"metric": "match", "at_least": 0.8}, rule="confidence")
    project.sign(sample={"size": 14, "holdout": 14}, criterion=at_least_80)
    project.run("--holdout")

    def power():
        return plan(project, "--holdout")["outlook"]["scenarios"][0]["chances"]["confidence"]["go"]

    assert power() == pytest.approx(0.9**14, abs=0.015)
    project.write("user.j2", "A new prompt: {{ text }}")
    assert power() == 0


def test_the_text_shows_both_rules_the_needs_and_what_is_left_out(project):
    cost = {"metric": "cost_per_call", "at_most": 0.05}
    project.configure(candidates=PRICED, criterion=criterion(BAR | {"each_category_at_least": 0.8}, cost))
    out = project.cli("plan", "--offline").out
    for words in ("match in phone", "match 94.00%", "decisive", "leave out cost_per_call"):
        assert words in out
    assert '"phone" has 6 rows' in out


def test_an_expected_rate_sets_the_comfortable_truth(project):
    project.configure(criterion=criterion(BAR))
    (good, _) = plan(project, "--offline", "--expect", "match=1")["outlook"]["scenarios"]
    assert good["truth"] == "match 100.00%"
    assert good["chances"]["estimate"]["go"] == 1


def test_spend_over_the_cap_and_a_call_over_its_ceiling_are_pointed_out(project):
    prompts_of_100_tokens(project)
    cost = {"metric": "cost_per_call", "at_most": 0.0003}
    project.configure(candidates=PRICED, max_spend_usd=0.01, criterion=criterion(BAR, cost))
    planned = plan(project, "--offline")
    assert "may cost more" in concerns(planned, "over_budget")[0]
    assert "USD 0.000315" in concerns(planned, "cannot_pass")[0]


def test_without_a_criterion_there_are_costs_and_no_chances(project):
    project.configure(criterion=None)
    planned = plan(project, "--offline")
    assert planned["outlook"] is None
    assert planned["purchases"][0]["calls"] == 20
    assert "No chances are shown" in project.cli("plan", "--offline").out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--holdout"], "no hold-out"),
        (["--expect", "match"], "such as match=0.92"),
        (["--expect", "match=92"], "92% is 0.92"),
        (["--expect", "mtch=0.9"], 'Did you mean "match"?'),
    ],
)
def test_bad_options_are_refused(project, flags, words):
    outcome = project.cli("plan", "--offline", *flags)
    assert outcome.code == 2
    assert words in outcome.err


def test_sign_shows_the_two_error_rates(project):
    out = project.sign().out
    assert "False GO" in out
    assert "Missed GO" in out
