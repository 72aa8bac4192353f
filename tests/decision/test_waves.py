"""The waves' sizes and error rates, against values worked out apart from this code."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from orchestrator.decision.deciding import decide
from orchestrator.decision.waves.wave_sizes import CALL_WAVES, JOB_WAVES, RowOrder
from orchestrator.planning.allocation import allocate
from orchestrator.planning.goals import Trait, grouped
from orchestrator.planning.wave_simulation import FEWER_DRAWS, simulation_of
from orchestrator.records.evidence import Evidence, Score
from tests.planning.designs import BAR_AND_FLOORS, config_of, sample_of, strata_of
from tests.samples import run_of

FLOOR_ALONE = {"metric": "match", "each_category_at_least": 0.8}


def design(cap, *, check=BAR_AND_FLOORS, candidates=1):
    config = config_of(check, size=cap, allocation="waves", candidates=candidates)
    return config, sample_of(tuple(allocate(config, strata_of(), cap).values()))


def decided(config, sample, right):
    """`right` has, for each category, whether each row is right, in the order in which the waves buy them."""
    order = RowOrder.of(sample, config.settings.sample.seed).by_category.values()
    scores = {
        row: Score(float(flag))
        for rows, flags in zip(order, right, strict=True)
        for row, flag in zip(rows, flags, strict=True)
    }
    manifest = replace(run_of({"a": [1]}, None).manifest, variants={"model-0": "model-0"})
    evidence = Evidence(candidate="model-0", source="harness", scores={"match": scores})
    run = replace(run_of({"a": [1]}, None), manifest=manifest, config=config, sample=sample, evidence=(evidence,))
    return decide(run).candidates["model-0"]


def courses(rates, cap=640, candidates=1):
    rates = rates if isinstance(rates, tuple) else (rates,) * 5
    return replace(simulation_of(*design(cap, candidates=candidates)), draws=8000).courses({Trait("match"): rates})


def test_a_categorys_part_is_halfway_between_its_share_and_an_equal_one():
    assert [len(rows) for rows in design(640)[1].by_category.values()] == [208, 134, 109, 96, 93]
    assert [wave.rows(93) for wave in CALL_WAVES] == [8, 12, 23, 46, 70, 93]


@pytest.mark.parametrize("waves", [CALL_WAVES, JOB_WAVES])
def test_the_waves_spend_alpha_once(waves):
    assert sum(wave.go_share for wave in waves) == pytest.approx(1)


@pytest.mark.parametrize(("wave", "right", "rows"), [(4, 44, 46), (5, 64, 70), (6, 83, 93)])
def test_the_smallest_category_passes_its_floor_on_these_counts_and_no_fewer(wave, right, rows):
    config, sample = design(640, check=FLOOR_ALONE)

    def floor(hits):
        # The misses are spread so that no earlier wave passes, and none gives up.
        misses = [3, 20, 44, 45, 47, 48, 49, 71, 72, 73, 74][: rows - hits]
        others = [[True] * size for size in (208, 134, 109, 96)]
        return decided(config, sample, [*others, [n not in misses for n in range(93)]]).checks[-1]

    assert floor(right).outcome == "pass"
    assert floor(right).wave == wave
    assert floor(right).hits == right
    assert floor(right - 1).wave > wave or floor(right - 1).outcome == "open"


def test_without_early_stops_a_true_80_percent_passes_that_floor_under_2_percent_of_the_time():
    """Exactly, by carrying the distribution of right answers from wave to wave."""
    simulation = simulation_of(*design(640, check=FLOOR_ALONE))
    (floors,) = grouped(simulation.goals, simulation.columns)
    still, bought, passed = np.array([1.0]), 0, 0
    for wave in CALL_WAVES:
        rows = wave.rows(93)
        still, bought = np.convolve(still, binom.pmf(np.arange(rows - bought + 1), rows - bought, 0.8)), rows
        fixed = replace(simulation, counts=(rows,) * 5, alphas=wave.alphas(simulation.alphas, len(CALL_WAVES)))
        good = np.tile(np.arange(rows + 1.0)[:, None], 5)
        passes = fixed.outcomes(floors, good, "confidence", None)[0][:, -1]
        passed, still = passed + still[passes].sum(), np.where(passes, 0, still)

    assert passed == pytest.approx(0.01784, abs=5e-6)


@pytest.mark.parametrize(
    ("rates", "go", "no_go", "calls"),
    [
        (0.96, 0.997, 0, 266),
        (0.93, 0.86, 0, 406),
        (0.90, 0.15, 0, 474),
        (0.879, 0.008, 0.004, 388),
        (0.80, 0, 0.93, 271),
        (0.70, 0, 1, 88),
        (0.45, 0, 1, 41),
        ((0.97, 0.97, 0.97, 0.97, 0.60), 0, 0.70, 165),
        ((0.799, 0.99, 0.99, 0.99, 0.99), 0.026, 0.004, 433),
    ],
)
def test_one_candidate_has_the_reference_chances_and_calls(rates, go, no_go, calls):
    found = courses(rates)

    assert found.go.mean() == pytest.approx(go, abs=0.02)
    assert found.no_go.mean() == pytest.approx(no_go, abs=0.025)
    assert found.call_rows.mean() == pytest.approx(calls, rel=0.04)


@pytest.mark.parametrize("rates", [0.879, 0.87, (0.93, 0.93, 0.93, 0.93, 0.79), (0.93, 0.93, 0.93, 0.93, 0.75)])
@pytest.mark.parametrize("cap", [320, 1000])
def test_a_candidate_that_misses_a_bar_gets_a_go_at_most_one_time_in_twenty(rates, cap):
    assert courses(rates, cap).go.mean() <= 0.05


def test_a_field_of_eight_is_settled_in_a_fifth_of_a_fixed_samples_calls():
    calls, still_racing = 0, 1
    for rate in (0.65, 0.80, 0.93, 0.85, 0.94, 0.95, 0.95, 0.96):
        found = courses(rate, 880, candidates=8)
        calls, still_racing = calls + still_racing * found.call_rows.mean(), still_racing * (1 - found.go.mean())

    assert calls < 8960 / 5


class Replayed:
    """Stands in for the simulation's chance, and gives it the rows of one known sample."""

    def __init__(self, right):
        self.right, self.bought = right, np.zeros(len(right), dtype=int)

    def binomial(self, rows, rates, shape):
        good = [flags[start : start + n].sum() for flags, start, n in zip(self.right, self.bought, rows, strict=True)]
        self.bought = self.bought + rows
        return np.array([good])


@given(
    seed=st.integers(0, 10**6), usual=st.sampled_from([0.8, 0.9, 0.93, 0.97]), phone=st.sampled_from([0.6, 0.8, 0.95])
)
def test_plan_and_the_verdict_stop_the_same_sample_at_the_same_row_with_the_same_verdict(seed, usual, phone):
    (config, sample), random = design(320), np.random.default_rng(seed)
    rates = (usual, usual, usual, usual, phone)
    right = [random.random(len(rows)) < rate for rows, rate in zip(sample.by_category.values(), rates, strict=True)]

    verdict = decided(config, sample, right)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.random, "default_rng", lambda _: Replayed(right))
        planned = replace(simulation_of(config, sample), draws=FEWER_DRAWS).courses({Trait("match"): rates})

    assert verdict.verdict == ("GO" if planned.go[0] else "NO-GO" if planned.no_go[0] else "INCONCLUSIVE")
    assert verdict.stop.rows == {"harness": planned.call_rows[0]}
