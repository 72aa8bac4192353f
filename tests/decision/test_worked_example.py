"""The callout decision, scripted into the sandbox. Every expected figure was worked out by hand beforehand."""

import pytest

from orchestrator.sandbox import Reply
from tests.project import BOTH, CHEAPER, JUDGED, LARGER, PROGRAMMATIC, WRONG, criterion, history, script

SHARES = {"written": 0.45, "terse": 0.22, "unusual": 0.14, "repeat": 0.10, "phone": 0.09}
ROWS = {"written": 147, "terse": 68, "unusual": 42, "repeat": 35, "phone": 28}
MATCHES = {"claude": (140, 59, 37, 33, 24), "nova": (139, 58, 36, 31, 20)}
WRONG_PARTS = {"claude": (4, 2, 1, 1, 2), "nova": (3, 3, 2, 1, 3)}
CHECKS = (
    {"metric": "match", "at_least": 0.88, "each_category_at_least": 0.80},
    {"metric": "missing", "at_most": 0.04},
)
VALUE = {
    "currency": "AUD",
    "calls_per_week": 600,
    "share_of_calls": 0.18,
    "baseline": 0.84,
    "cost_per_miss": 1250,
    "investment": 310000,
}


@pytest.fixture
def example(project, aws):
    replies = [Reply(usage={"inputTokens": 1850, "outputTokens": 240, "totalTokens": 2090})]
    for model, matches in MATCHES.items():
        for (category, rows), matched, wrong in zip(ROWS.items(), matches, WRONG_PARTS[model], strict=True):
            for n in range(rows - matched):
                text = WRONG if n < wrong else '{"parts": ["SEAL-1", "SPARE-2"]}'
                replies.append(Reply(model=model, prompt=f"<{category} {n}>", text=text))
    aws.script = script(*replies)
    project.rows(history(**ROWS))
    project.configure(sample={"size": 320, "shares": SHARES}, candidates=BOTH, criterion=criterion(*CHECKS))
    return project


def test_the_jobs_alone_give_go_and_no_go_on_the_phone_floor_neither_confirmed(example):
    example.sign(harness=None, jobs=PROGRAMMATIC | JUDGED)
    ran = example.run()

    larger, cheaper = ran.json["candidates"].values()
    assert ran.code == 0
    assert ran.json["verdict"] == "GO"
    assert ran.json["recommended"] == "larger"
    assert larger["verdict"] == "GO"
    assert larger["confirmed"] is False
    assert cheaper["verdict"] == "NO-GO"
    assert cheaper["confirmed"] is False
    assert [(c["metric"], c["category"]) for c in cheaper["checks"] if c["outcome"] != "pass"] == [("match", "phone")]
    figures = [[ran.check("match", None, name)[key] for key in ("estimate", "lower", "upper")] for name in BOTH]
    assert figures[0] == pytest.approx([0.914216, 0.883641, 0.938793], abs=1e-6)
    assert figures[1] == pytest.approx([0.886014, 0.852527, 0.914196], abs=1e-6)
    assert ran.check("missing")["estimate"] == pytest.approx(0.031335, abs=1e-6)
    assert ran.check("missing")["upper"] == pytest.approx(0.052890, abs=1e-6)
    assert ran.check("match")["source"] == "programmatic"
    assert ran.check("match")["confidence_outcome"] == "open", "88.4% clears, but 87.8% at alpha/2 does not"
    assert "phone" in cheaper["reason"]
    assert (example.folder(ran) / "verdict.json").read_text() == ran.out


def test_under_the_confidence_rule_it_is_inconclusive_and_says_what_would_settle_it(example):
    example.sign(criterion=criterion(*CHECKS, rule="confidence"))
    ran = example.run()

    assert ran.code == 4
    assert ran.json["verdict"] == "INCONCLUSIVE"
    assert {candidate["verdict"] for candidate in ran.json["candidates"].values()} == {"INCONCLUSIVE"}
    assert list(ran.json["candidates"]["cheaper"]["more_rows"]) == ["phone"]


def test_tokens_quota_cost_and_value_come_out_of_the_command(example):
    larger = {"model": LARGER, "usd_per_million": {"input": 3.30, "output": 16.50}}
    checks = [{"metric": "annual_value", "at_least": 310000}, {"metric": "quota_share", "at_most": 1}]
    example.sign(
        candidates={"larger": larger, "capped": {**larger, "prompt": {"max_tokens": 800}}, "cheap": {"model": CHEAPER}},
        prompt__max_tokens=4096,
        criterion=criterion(*CHECKS, *checks),
        value=VALUE,
        quota={"peak_calls_per_minute": 14, "tokens_per_minute": 60000},
        harness__stream=False,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("orchestrator.sources.harness.pacing.WINDOW_SECONDS", 0.001)
        ran = example.run()

    larger, capped, _ = ran.json["candidates"].values()
    demand = larger["operations"]["quota"]["configured"]
    assert demand["settled_per_call"] == 3050
    assert demand["reserved_per_call"] == 5946
    assert demand["settled_per_minute"] == 42700
    assert demand["reserved_per_minute"] == 83244
    assert capped["operations"]["quota"]["configured"]["reserved_per_minute"] == 37100
    assert ran.check("quota_share")["outcome"] == "fail"
    assert ran.check("quota_share", None, "capped")["estimate"] == pytest.approx(42700 / 60000)
    assert larger["operations"]["cost"]["per_week"] == pytest.approx(6.04, abs=0.005)
    worth = larger["value"]["from_match"]
    assert worth["annual"]["estimate"] == pytest.approx(520994, abs=1)
    assert worth["annual"]["lower"] == pytest.approx(306000, abs=500)
    assert worth["break_even"] == pytest.approx(0.8842, abs=5e-5)
    assert ran.json["recommended"] == "capped"
    printed = example.cli("report", "--full").out
    for figure in ("3,050", "5,946", "42,700", "83,244", "37,100", "AUD 520,994", "88.42%", "91.42%", "88.60%"):
        assert figure in printed


def test_todays_counted_misses_can_be_scaled_instead(example):
    value = {**VALUE, "misses_per_week": 22}
    del value["share_of_calls"]
    example.sign(candidates={"larger": {"model": LARGER}}, value=value)

    annual = example.run().json["candidates"]["larger"]["value"]["from_match"]["annual"]["estimate"]
    assert annual == pytest.approx(22 * (0.914216 - 0.84) / 0.16 * 1250 * 52, rel=1e-5)
