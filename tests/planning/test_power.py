"""The chances that `plan` and `sign` show, against exact binomial sums and reference simulations."""

from dataclasses import replace

import pytest
from scipy.stats import binom

from orchestrator.common.errors import InputError
from orchestrator.planning.critique import concerns_of
from orchestrator.planning.goals import Trait
from orchestrator.planning.needs import SizeSearch
from orchestrator.planning.power import comfortable, error_rates, outlook_of
from orchestrator.planning.simulation import Simulation
from tests.planning.designs import BAR_AND_FLOORS, config_of, sample_of, strata_of

BAR = {"metric": "match", "at_least": 0.88}
VALUE = {"calls_per_week": 600, "share_of_calls": 0.18, "cost_per_miss": 1250, "investment": 310_000}
STATED = VALUE | {"baseline": 0.84}
MONEY = {"metric": "annual_value", "at_least": 310_000}


def one_category(rows):
    return sample_of((rows,), strata_of({"all": 1}))


def near(chance):
    return pytest.approx(chance, abs=0.015)


def test_the_error_rates_of_one_bar_under_estimate_are_binomial_tails():
    rates = error_rates(config_of(BAR, rule="estimate"), one_category(100))
    assert rates.false_go == near(binom.sf(87, 100, 0.879))
    assert rates.missed_go == pytest.approx(binom.cdf(87, 100, 0.94), abs=0.003)


@pytest.mark.parametrize(("candidates", "alpha"), [(1, 0.05), (5, 0.01)])
def test_the_error_rates_under_confidence_are_those_of_the_exact_test_at_alpha_over_k(candidates, alpha):
    passing = binom.isf(alpha, 200, 0.88)
    rates = error_rates(config_of(BAR, candidates=candidates), one_category(200))
    assert rates.false_go == pytest.approx(binom.sf(passing, 200, 0.879), abs=0.005)
    assert rates.missed_go == near(binom.cdf(passing, 200, 0.94))


def test_a_p95_ceiling_passes_when_the_row_of_the_binomial_rank_is_quick_enough():
    rates = error_rates(config_of({"metric": "latency_p95", "at_most": 6}), one_category(320))
    assert rates.missed_go == near(binom.cdf(310, 320, 0.975))


def test_money_over_a_stated_baseline_is_a_bar_at_break_even():
    rates = error_rates(config_of(MONEY, rule="estimate", value=STATED), one_category(100))
    assert rates.false_go == near(binom.sf(88, 100, 0.8832))
    assert rates.comfortable == "match 94.21%"


def test_money_over_a_measured_baseline_is_harder_to_settle():
    sample = sample_of((300,), strata_of({"all": 1}), people_right=0.84)
    measured = error_rates(config_of(MONEY, value=VALUE, baseline="people"), sample)
    assert measured.missed_go > error_rates(config_of(MONEY, value=STATED), sample).missed_go + 0.2


@pytest.mark.parametrize(
    ("truth", "estimate", "confidence"),
    [((0.879,) * 5, 0.43, 0.002), ((0.93, 0.93, 0.93, 0.93, 0.79), 0.41, 0.004), ((0.9,) * 5, 0.81, 0.02)],
)
def test_the_chances_of_a_go_on_320_rows_are_the_reference_figures(truth, estimate, confidence):
    simulation = Simulation.of(config_of(BAR_AND_FLOORS), sample_of())
    assert simulation.chances({Trait("match"): truth}, "estimate").go == near(estimate)
    assert simulation.chances({Trait("match"): truth}, "confidence").go == pytest.approx(confidence, abs=0.005)


def test_a_no_go_under_confidence_is_corrected_for_the_number_of_checks():
    config = config_of(BAR, {"metric": "missing", "at_most": 0.5})
    chances = Simulation.of(config, one_category(200)).chances(
        {Trait("match"): (0.83,), Trait("missing"): (1.0,)}, "confidence"
    )
    assert chances.no_go == near(binom.cdf(binom.ppf(0.025, 200, 0.88) - 1, 200, 0.83))


def test_a_category_of_one_row_leaves_no_chance_of_a_go():
    assert error_rates(config_of(BAR, rule="estimate"), sample_of((50, 50, 50, 50, 1))).missed_go == 1


def test_the_sentences_say_what_the_two_truths_are_and_what_is_left_out():
    config = config_of(BAR_AND_FLOORS, {"metric": "cost_per_call", "at_most": 1}, rule="estimate", candidates=2)
    false_go, missed_go = error_rates(config, sample_of()).sentences
    assert "0.1 of a point" in false_go
    assert "With 2 such candidates" in false_go
    assert "match 94.00%" in missed_go
    assert missed_go.endswith("Both chances leave out the checks on cost_per_call.")
    assert max(len(line.split()) for line in f"{false_go}\n{missed_go}".splitlines()) <= 20


def test_error_rates_are_unknown_where_no_check_can_be_rehearsed():
    rates = error_rates(config_of({"metric": "human.useful", "at_least": 0.9}), sample_of())
    assert rates.false_go is None
    assert rates.missed_go is None
    assert all("unknown" in sentence and "human.useful" in sentence for sentence in rates.sentences)


def test_among_many_floors_the_one_that_rounding_favours_is_found():
    counts = (*(9,) * 6, 5, *(9,) * 6)  # 4 of 5 meets the floor, where 9 rows need 8.
    sample = sample_of(counts, strata_of({f"kind-{index}": 1 for index in range(len(counts))}))
    floors = config_of({"metric": "match", "each_category_at_least": 0.8}, rule="estimate")
    assert error_rates(floors, sample).worst_check == "match in kind-6"


@pytest.mark.parametrize(("allocation", "size"), [("proportional", 2920), ("decisive", 512)])
def test_the_rows_for_80_percent_power_are_the_reference_figures(allocation, size):
    config = config_of(BAR_AND_FLOORS)
    strata = strata_of(dict(zip("abcde", (60, 20, 12, 5, 3), strict=True)), available={"e": 60})
    simulation, truth = Simulation.of(config, sample_of(strata=strata)), {Trait("match"): (0.96, 0.95, 0.93, 0.91, 0.9)}
    need = SizeSearch.of(config, simulation, allocation=allocation).need(truth, "confidence")
    assert need.size == pytest.approx(size, rel=0.1)
    assert need.limited_by == "match in e"
    assert need.short == ("e",)


def test_no_size_is_enough_to_show_perfection():
    config = config_of({"metric": "valid", "at_least": 1})
    simulation = Simulation.of(config, sample_of())
    need = SizeSearch.of(config, simulation, allocation="proportional").need(comfortable(simulation, {}), "confidence")
    assert need.size is None
    assert need.limited_by == "valid"


@pytest.mark.parametrize(("rows", "rule"), [(100, "estimate"), (200, "confidence")])
def test_confidence_is_recommended_once_its_power_reaches_80_percent(rows, rule):
    config = config_of(BAR, rule="estimate")
    assert (binom.sf(binom.isf(0.05, rows, 0.88), rows, 0.94) >= 0.8) == (rule == "confidence")
    assert outlook_of(config, Simulation.of(config, one_category(rows))).recommended_rule == rule


def test_an_expected_rate_replaces_the_comfortable_one():
    simulation = Simulation.of(config_of(BAR, {"metric": "missing", "at_most": 0.04}), one_category(100))
    assert comfortable(simulation, {"missing": 0.03}) == {Trait("match"): (0.94,), Trait("missing"): (0.97,)}


@pytest.mark.parametrize("expected", [{"match": 0.88}, {"match": 92}, {"match": float("nan")}, {"matches": 0.9}])
def test_an_expected_rate_must_be_over_the_bar_of_a_checked_metric(expected):
    with pytest.raises(InputError, match="match"):
        comfortable(Simulation.of(config_of(BAR), one_category(100)), expected)


def concerns(config, sample):
    return concerns_of(config, sample, Simulation.of(config, sample))


@pytest.mark.parametrize(
    ("config", "kind", "words"),
    [
        (config_of(BAR, {"metric": "f1", "at_least": 0}), "cannot_fail", "Every result meets f1"),
        (config_of({"metric": "latency_p95", "at_most": 6}), "cannot_fail", "wrong answers would pass"),
        (config_of({"metric": "missing", "at_most": 0.04}), "cannot_fail", "lists every item"),
        (config_of({"metric": "match", "at_least": 1}), "cannot_pass", "No bound"),
        (config_of({"metric": "match", "at_least": 0.995}), "cannot_pass", "even if every one is perfect"),
        (config_of(BAR, {"metric": "cost_per_call", "at_most": 1}), "cannot_pass", "usd_per_million"),
        (config_of(MONEY | {"at_least": 1_404_000}, value=STATED), "cannot_pass", "104.00%"),
        (config_of(BAR, value=STATED), "below_break_even", "88.42%"),
        (config_of(BAR, value={"calls_per_week": 1, "cost_per_miss": 1, "baseline": 0.9}), "below_baseline", "90.00%"),
    ],
)
def test_a_flawed_criterion_is_pointed_out(config, kind, words):
    (concern,) = concerns(config, sample_of())
    assert concern.kind == kind
    assert words in concern.message


def test_a_sound_criterion_raises_no_concern():
    assert concerns(config_of(BAR_AND_FLOORS | {"at_least": 0.89}, MONEY, value=STATED), sample_of()) == []


def test_a_bar_is_held_against_the_baseline_column():
    sample = sample_of((100,), strata_of({"all": 1}), people_right=0.9)
    assert [concern.kind for concern in concerns(config_of(BAR, baseline="people"), sample)] == ["below_baseline"]


def test_a_bar_that_one_constant_answer_meets_cannot_fail():
    sample = one_category(100)
    sample = replace(sample, rows=(*(replace(row, truth=("none",)) for row in sample.rows[:90]), *sample.rows[90:]))
    (concern,) = concerns(config_of(BAR), sample)
    assert concern.kind == "cannot_fail"
    assert "90.00%" in concern.message
