"""The regression gate: what it lets through, what it catches, and what `sign` says of it."""

import re
from dataclasses import replace

import numpy as np
import pytest

from orchestrator.decision.checks import Alphas, bars_of, gate_outcome
from orchestrator.decision.deciding import decide
from orchestrator.decision.findings import facts_of
from orchestrator.planning.gate_power import VisibleDrops
from orchestrator.sandbox import Reply
from orchestrator.stats.differences import difference
from tests.project import WRONG, criterion, history, script
from tests.samples import run_of

GATE = {"metric": "match", "at_least": 0, "no_regression": "each_category"}
SHARES = {"written": 0.45, "terse": 0.22, "unusual": 0.14, "repeat": 0.10, "phone": 0.09}
TRIALS = 500


def wrong(category, rows):
    return [Reply(prompt=f"<{category} {n}>", text=WRONG) for n in rows]


def gate(outcome, category):
    checks = outcome.json["candidates"]["larger"]["checks"]
    return next(check for check in checks if check["regression"] and check["category"] == category)


@pytest.fixture
def gated(project, aws):
    aws.script = script()
    project.rows(history(written=40, phone=20))
    project.configure(sample__size=60, criterion=criterion(GATE))
    return project


def test_sign_refuses_a_margin_that_identical_answers_could_not_pass_and_names_one_that_they_do(gated):
    gated.configure(criterion=criterion(GATE | {"margin": 0.03}))
    refused = gated.cli("sign", "--by", "Service manager")
    assert refused.code == 2
    assert "phone has only 20 rows" in refused.err

    least = float(re.search(r"at least ([\d.]+),", refused.err)[1])
    gated.configure(criterion=criterion(GATE | {"margin": least - 0.002}))
    assert gated.cli("sign", "--by", "Service manager").code == 2
    gated.sign(criterion=criterion(GATE | {"margin": least}))
    gated.run()
    assert gate(gated.run(), "phone")["outcome"] == "pass"


def test_a_drop_that_is_neither_shown_nor_ruled_out_is_inconclusive(gated, aws):
    gated.sign(criterion=criterion(GATE | {"margin": 0.2}))
    gated.run()
    aws.script = script(*wrong("phone", range(3)))
    ran = gated.run()

    assert ran.code == 4
    assert gate(ran, "phone")["outcome"] == "open"


@pytest.mark.parametrize(("lost", "outcome"), [(5, "pass"), (6, "fail")])
def test_six_rows_lost_and_none_gained_fail_one_of_three_gates(gated, aws, lost, outcome):
    """One half to the sixth is 0.0156, under 0.05 / 3; to the fifth it is not."""
    gated.sign()
    gated.run()
    aws.script = script(*wrong("phone", range(lost)))
    assert gate(gated.run(), "phone")["outcome"] == outcome


def test_sign_prints_the_smallest_drop_that_the_gate_can_see(gated):
    said = re.search(
        r"80% of the time, it must worsen by ([\d.]+) points overall, ([\d.]+) points in phone", gated.sign().out
    )
    overall, phone = (float(points) / 100 for points in said.groups())

    rows = {"written": 40, "phone": 20}
    assert caught(rows, rows, {"phone": phone}, watching="phone") == pytest.approx(0.8, abs=0.07)
    assert caught(rows, rows, dict.fromkeys(rows, overall), watching=None) == pytest.approx(0.8, abs=0.07)


def test_a_category_too_small_to_show_a_drop_is_named_as_such():
    said = VisibleDrops(metric="match", drops={None: 0.07, "fax": None}).sentence
    assert "it must worsen by 7.0 points overall." in said
    assert "too few rows to catch any drop in fax." in said


def caught(rows, shares, drops, *, watching=...):
    """How often a gate fails when 3% of rows flip each way, and `drops` more are lost."""
    chance, alarms = np.random.default_rng(13), 0
    run = run_of({name: [1] * count for name, count in rows.items()}, criterion(GATE), weights=list(shares.values()))
    signed = run.config.settings.criterion
    gates = [bar for bar in bars_of(signed, run.sample.strata) if bar.regression]
    alpha, unchanged = Alphas.of(signed, gates, 1).regression, difference(run.sample, "match", *run.evidence * 2)
    for _ in range(TRIALS):
        draws = {name: np.tile(chance.random(count), (2, 1)) for name, count in rows.items()}
        flips = {name: 1.0 * (luck < 0.03) - (luck > 0.97 - drops.get(name, 0)) for name, luck in draws.items()}
        change = replace(unchanged, groups=flips)
        watched = (bar for bar in gates if watching in (..., bar.category))
        alarms += any(gate_outcome(bar, change.only(bar.category), alpha) == "fail" for bar in watched)
    return alarms / TRIALS


@pytest.mark.parametrize("size", [640, 1200])
def test_at_the_starters_size_it_seldom_cries_wolf_and_catches_real_drops(size):
    rows = {name: round(size * (share + 0.2) / 2) for name, share in SHARES.items()}

    assert caught(rows, SHARES, {}) <= 0.05
    assert caught(rows, SHARES, {"phone": 0.2}) >= 0.8
    assert caught(rows, SHARES, dict.fromkeys(rows, 0.05)) >= 0.85


def test_the_whole_is_weighted_by_traffic_and_not_by_rows():
    overall = criterion(GATE | {"no_regression": "overall"})
    before = run_of({"common": [1] * 40, "rare": [0] * 40}, overall, weights=[95, 5])
    now = {"common": [0] * 8 + [1] * 32, "rare": [1] * 12 + [0] * 28}
    assert decide(run_of(now, overall, weights=[95, 5], reference=before)).verdict == "NO-GO"


@pytest.mark.parametrize(("before", "now", "verdict"), [(0, 1, "NO-GO"), (1, 0, "GO")])
def test_where_lower_is_better_a_rise_is_the_drop(before, now, verdict):
    rising = criterion({"metric": "missing", "at_most": 1, "no_regression": "overall"})
    reference = run_of({"all": [before] * 10}, rising, metric="missing")
    assert decide(run_of({"all": [now] * 10}, rising, metric="missing", reference=reference)).verdict == verdict


def asked_about(rows, values, **options):
    run = run_of({"all": [value if n in rows else None for n, value in enumerate(values)]}, criterion(GATE), **options)
    return replace(run, evidence=(replace(run.evidence[0], scope=frozenset(f"all-{n}" for n in rows)),))


@pytest.mark.parametrize(("lost", "verdict"), [(0, "GO"), (8, "NO-GO")])
def test_two_runs_are_paired_only_on_the_rows_that_both_were_asked_about(lost, verdict):
    before = asked_about(range(30), [1] * 60)
    facts = facts_of(asked_about(range(10, 60), [1] * 10 + [0] * lost + [1] * (50 - lost), reference=before))

    assert facts.verdict.verdict == verdict
    for reading in (facts.verdict.candidates["only"].checks[-1], facts.comparison.candidates[0].differences[0]):
        assert reading.rows == 20
        assert reading.unscored == 0
        assert reading.estimate == -lost / 20


def test_runs_with_no_row_in_common_leave_the_gate_open():
    before = asked_about(range(30), [1] * 60)
    assert decide(asked_about(range(30, 60), [1] * 60, reference=before)).verdict == "INCONCLUSIVE"
