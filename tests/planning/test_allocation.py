"""Rows by category."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from orchestrator.common.errors import InputError
from orchestrator.planning.allocation import Allocator, allocate
from orchestrator.planning.goals import efficient_sizes, least_rows
from orchestrator.records.rows import Stratum
from tests.planning.designs import BAR_AND_FLOORS, PROPORTIONAL_320, SHARES, config_of, strata_of

PROPORTIONAL = config_of()
DECISIVE = config_of(BAR_AND_FLOORS, allocation="decisive")
WITHOUT_FLOORS = config_of({"metric": "match", "at_least": 0.88}, allocation="decisive")

histories = st.lists(st.tuples(st.integers(1, 500), st.integers(0, 300), st.booleans()), min_size=1, max_size=8).map(
    lambda parts: [Stratum(str(index), *part) for index, part in enumerate(parts)]
)


def rows(config, strata, size, **options):
    return tuple(allocate(config, strata, size, **options).values())


def test_proportional_rows_follow_the_largest_remainders():
    assert rows(PROPORTIONAL, strata_of(), 320) == PROPORTIONAL_320


def test_a_one_row_category_does_not_make_the_size_miss():
    strata = [Stratum(name, count, count) for name, count in zip("abcd", (33, 33, 33, 1), strict=True)]
    assert rows(PROPORTIONAL, strata, 10) == (4, 3, 3, 0)


def test_what_a_category_cannot_supply_goes_to_the_others_in_proportion():
    assert rows(PROPORTIONAL, strata_of({"a": 6, "b": 3, "c": 1}, available={"a": 20}), 100) == (20, 60, 20)


def test_more_rows_than_the_history_has_are_refused():
    with pytest.raises(InputError, match=r"11 rows cannot be drawn: the history has only 10"):
        allocate(PROPORTIONAL, [Stratum("a", 1, 10)], 11)


@given(histories, st.floats(0, 1))
def test_proportional_rows_are_exactly_the_size_and_all_available(strata, part):
    size = round(part * sum(stratum.available for stratum in strata))
    counts = allocate(PROPORTIONAL, strata, size)
    assert sum(counts.values()) == size
    assert all(0 <= counts[stratum.category] <= stratum.available for stratum in strata)


@given(st.lists(st.integers(1, 500), min_size=1, max_size=8), st.integers(0, 5000))
def test_a_proportional_count_is_within_one_row_of_its_share(weights, size):
    counts = rows(PROPORTIONAL, strata_of({str(i): w for i, w in enumerate(weights)}), size)
    assert all(abs(count - size * weight / sum(weights)) < 1 for count, weight in zip(counts, weights, strict=True))


def test_the_efficient_sizes_of_an_80_percent_floor():
    assert efficient_sizes(0.8, 0.05, 80).tolist() == [14, 22, 30, 37, 44, 50, 57, 63, 69, 76]


@given(st.floats(0.3, 0.98), st.sampled_from([0.05, 0.01]))
def test_each_efficient_size_is_the_smallest_that_tolerates_its_failures(level, alpha):
    sizes = efficient_sizes(level, alpha, 300)
    failures = range(len(sizes))
    assert sizes[0] == least_rows(level, alpha)
    assert (binom.cdf(failures, sizes, 1 - level) <= alpha).all()
    assert (binom.cdf(failures, sizes - 1, 1 - level) > alpha).all()


@pytest.mark.parametrize(("size", "expected"), [(320, (69, 69, 69, 63, 50)), (1000, (204, 198, 198, 198, 198))])
def test_blind_decisive_rows_are_the_reference_allocations(size, expected):
    assert rows(DECISIVE, strata_of(), size) == expected


def test_a_ceiling_is_planned_as_the_floor_that_mirrors_it():
    ceiling = config_of({"metric": "missing", "at_most": 0.12, "each_category_at_most": 0.2}, allocation="decisive")
    assert rows(ceiling, strata_of(), 320) == (69, 69, 69, 63, 50)


@pytest.mark.parametrize("exempt", [(), ("phone",)])
def test_a_size_gets_the_same_rows_whichever_sizes_were_asked_before(exempt):
    strata = strata_of(exempt=exempt)
    allocator = Allocator(config=DECISIVE, strata=strata, most=4000)
    for size in (320, 640, 1280, 960, 800, 90, 1281, 4000, 30, 321):
        assert allocator.rows(size) == allocate(DECISIVE, strata, size)


def test_two_candidates_get_the_efficient_sizes_of_half_the_alpha():
    two = config_of(BAR_AND_FLOORS, allocation="decisive", candidates=2)
    assert rows(two, strata_of(), 85) == (17,) * 5  # 0.8 ** 17 is the first power under 0.025.


def test_a_pilot_sends_rows_to_the_weak_category():
    pilot = {"match": dict(zip(SHARES, (0.96, 0.95, 0.94, 0.93, 0.86), strict=True))}
    assert allocate(DECISIVE, strata_of(), 1000, rates=pilot)["phone"] > 450


@pytest.mark.parametrize("rate", [0, 0.8, 1])
def test_a_category_that_was_hopeless_or_perfect_in_the_pilot_can_still_afford_a_miss(rate):
    assert allocate(DECISIVE, strata_of(), 1000, rates={"match": {"phone": rate}})["phone"] >= 22


def test_a_scarce_category_stops_at_the_last_efficient_size_that_it_has():
    assert allocate(DECISIVE, strata_of(available={"phone": 40}), 1000)["phone"] == 37


def test_an_exempt_category_gets_its_share_of_the_traffic():
    assert allocate(DECISIVE, strata_of(exempt=["phone"]), 1000)["phone"] == 90


def test_a_size_too_small_for_the_floors_is_spread_evenly():
    assert rows(DECISIVE, strata_of(), 50) == (10,) * 5


def test_without_floors_decisive_is_proportional_but_gives_each_category_two_rows():
    assert rows(WITHOUT_FLOORS, strata_of({"a": 700, "b": 299, "c": 1}), 100) == (68, 30, 2)


@pytest.mark.parametrize("config", [DECISIVE, WITHOUT_FLOORS])
@given(strata=histories, size=st.integers(0, 1500))
def test_decisive_rows_stay_within_the_cap_and_the_history(config, strata, size):
    counts = allocate(config, strata, size)
    assert sum(counts.values()) <= size
    assert all(0 <= counts[stratum.category] <= stratum.available for stratum in strata)
    if size >= 2 * len(strata):
        assert all(counts[stratum.category] >= min(2, stratum.available) for stratum in strata)


def test_a_top_up_comes_on_top_of_the_size_in_any_spelling_and_within_the_history():
    config = config_of(top_up={" PHONE": 50, "repeat": 500, "written": 3})
    assert rows(config, strata_of(available={"repeat": 60}), 320) == (144, 70, 45, 60, 50)


def test_no_hold_out_gets_no_top_up():
    assert rows(config_of(top_up={"phone": 50}), strata_of(), 0) == (0,) * 5


def test_a_top_up_of_no_category_suggests_the_nearest():
    with pytest.raises(InputError, match=r'sample.top_up names "fone".*Did you mean "phone"'):
        allocate(config_of(top_up={"fone": 50}), strata_of(), 320)
