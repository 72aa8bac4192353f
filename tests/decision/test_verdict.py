import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.decision.deciding import decide
from tests.project import criterion
from tests.samples import run_of

MATCH = {"metric": "match", "at_least": 0.7, "each_category_at_least": 0.5}
GATE = {"metric": "match", "at_least": 0, "no_regression": "overall"}
rules = st.sampled_from(["estimate", "confidence"])
scored = st.lists(st.sampled_from([1, 1, 1, 1, 1, 0]), min_size=2, max_size=30)
categories = st.fixed_dictionaries({"a": scored, "b": scored})


def verdict(values, *checks, rule="estimate", **options):
    return decide(run_of(values, criterion(*checks, rule=rule), **options)).verdict


def ones(hits, rows):
    return [1] * hits + [0] * (rows - hits)


@pytest.mark.parametrize(
    ("values", "weights", "check"),
    [
        ({"a": ones(22, 25)}, None, {"metric": "match", "at_least": 0.88}),
        ({"a": ones(7, 10), "b": ones(7, 10), "c": ones(7, 10)}, (0.1, 0.2, 0.7), {"metric": "match", "at_least": 0.7}),
        ({"a": ones(1, 25)}, None, {"metric": "missing", "at_most": 0.04}),
        ({"a": [1 / 3, 2 / 3, 0.1, 0.9]}, None, {"metric": "f1", "at_least": 0.5}),
    ],
)
def test_a_score_exactly_on_its_bar_passes_and_a_hair_beyond_it_fails(values, weights, check):
    options = {"weights": weights, "metric": check["metric"]}
    key = "at_least" if "at_least" in check else "at_most"
    tighter = {**check, key: check[key] + (1e-9 if key == "at_least" else -1e-9)}

    assert verdict(values, check, **options) == "GO"
    assert verdict(values, tighter, **options) == "NO-GO"


@pytest.mark.parametrize(("hits", "expected"), [(20, "INCONCLUSIVE"), (18, "NO-GO")])
def test_a_no_go_under_confidence_is_corrected_for_the_number_of_checks(hits, expected):
    # P(X <= 20 | 30, 0.8) = 0.061 and P(X <= 18) = 0.0095; with five floors the level is 0.01.
    values = {"weak": ones(hits, 30), **{name: ones(30, 30) for name in "abcd"}}

    assert verdict(values, {"metric": "match", "each_category_at_least": 0.8}, rule="confidence") == expected
    assert verdict({**values, "weak": ones(19, 30)}, {**MATCH, "each_category_at_least": 0.8}, rule="confidence") == (
        "INCONCLUSIVE"
    )
    assert verdict({"weak": ones(19, 30)}, {"metric": "match", "at_least": 0.8}, rule="confidence") == "NO-GO"


@given(categories, rules, st.data())
def test_a_verdict_with_unscored_rows_holds_however_they_would_have_scored(values, rule, data):
    places = [(name, n) for name, rows in values.items() for n in range(len(rows))]
    lost = data.draw(st.lists(st.sampled_from(places), unique=True, min_size=1, max_size=3))

    def filled(fill):
        changed = dict(zip(lost, fill, strict=True))
        return {name: [changed.get((name, n), v) for n, v in enumerate(rows)] for name, rows in values.items()}

    partial = verdict(filled([None] * len(lost)), MATCH, rule=rule)
    possible = {verdict(filled(fill), MATCH, rule=rule) for fill in itertools.product((0, 1), repeat=len(lost))}
    assert partial == "INCONCLUSIVE" or possible == {partial}


@given(categories)
def test_the_confidence_rule_never_contradicts_the_estimate_and_is_what_confirms_it(values):
    estimated = decide(run_of(values, criterion(MATCH)))
    confident = verdict(values, MATCH, rule="confidence")

    assert confident in (estimated.verdict, "INCONCLUSIVE")
    assert estimated.confirmed == (confident == estimated.verdict)


def test_the_rows_said_to_settle_a_verdict_do_settle_it():
    floor = {"metric": "match", "each_category_at_least": 0.8}
    more = decide(run_of({"a": ones(100, 100), "b": ones(9, 10)}, criterion(floor))).candidates["only"].more_rows
    tens = -(-(10 + more["b"]) // 10)

    assert list(more) == ["b"]
    assert verdict({"b": ones(9 * tens, 10 * tens)}, floor, rule="confidence") == "GO"
    assert verdict({"b": ones(9 * (tens - 2), 10 * (tens - 2))}, floor, rule="confidence") == "INCONCLUSIVE"


def changed(gained, lost, rows, check):
    before = run_of({"a": [0] * gained + [1] * (rows - gained)}, criterion(check))
    return verdict({"a": [1] * (rows - lost) + [0] * lost}, check, reference=before)


def test_the_gate_fails_on_a_shown_drop_and_with_a_margin_stays_open_on_one_not_ruled_out():
    assert [changed(6, lost, 320, GATE) for lost in (16, 8)] == ["NO-GO", "GO"]
    assert [changed(6, 8, 320, {**GATE, "margin": margin}) for margin in (0.01, 0.05)] == ["INCONCLUSIVE", "GO"]
    assert changed(6, 16, 320, {**GATE, "margin": 0.03}) == "NO-GO"


def test_an_unchanged_noisy_model_trips_the_gate_in_at_most_5_percent_of_runs():
    chance, sizes = random.Random(7), {"a": 147, "b": 68, "c": 42, "d": 35, "e": 28}
    check = {**GATE, "no_regression": "each_category"}

    def noisy():
        return {name: [int(chance.random() < 0.85) for _ in range(rows)] for name, rows in sizes.items()}

    verdicts = [verdict(noisy(), check, reference=run_of(noisy(), criterion(check))) for _ in range(200)]
    assert verdicts.count("GO") >= 190
