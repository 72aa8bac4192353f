"""Categories too thin to judge."""

import pytest

from orchestrator.common.errors import InputError
from orchestrator.planning.adequacy import require_adequate, thin_categories
from tests.planning.designs import BAR_AND_FLOORS, config_of, sample_of, strata_of
from tests.project import history


def with_phone(rows, **options):
    return sample_of((50, 50, 50, 50, rows), strata_of(**options))


@pytest.mark.parametrize(("candidates", "needed"), [(1, 14), (2, 17), (5, 21)])
def test_confidence_refuses_one_row_fewer_than_a_perfect_score_needs(candidates, needed):
    config = config_of(BAR_AND_FLOORS, candidates=candidates)
    assert thin_categories(config, with_phone(needed)) == []
    with pytest.raises(InputError, match=rf'"phone" has {needed - 1} rows.*fewer than {needed}'):
        require_adequate(config, with_phone(needed - 1))


def test_estimate_only_warns_of_a_floor_that_cannot_be_confirmed():
    config = config_of(BAR_AND_FLOORS, rule="estimate")
    (thin,) = thin_categories(config, with_phone(13))
    assert thin.category == "phone"
    assert thin.rows == 13
    assert thin.needed == 14
    assert thin.blocking is False
    require_adequate(config, with_phone(13))


@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("config", [config_of(), config_of(BAR_AND_FLOORS, rule="estimate")])
def test_under_two_rows_is_too_small_to_judge_with_or_without_a_criterion(config, rows):
    (thin,) = thin_categories(config, with_phone(rows))
    assert thin.blocking
    assert "too small to judge" in thin.message


def test_the_message_gives_each_remedy_as_it_is_typed():
    (thin,) = thin_categories(config_of(BAR_AND_FLOORS), with_phone(5))
    for remedy in ('sample.pool: {other: ["phone"]}', 'sample.top_up: {"phone": 14}', 'sample.exempt: ["phone"]'):
        assert remedy in thin.message


def test_no_top_up_is_offered_where_the_history_has_too_few_rows():
    (thin,) = thin_categories(config_of(BAR_AND_FLOORS), with_phone(5, available={"phone": 9}))
    assert "top_up" not in thin.message
    assert "only 9" in thin.message


def test_an_exempt_category_never_blocks_but_an_empty_one_is_named():
    config = config_of(BAR_AND_FLOORS)
    assert thin_categories(config, with_phone(2, exempt=["phone"])) == []
    assert [(t.category, t.blocking) for t in thin_categories(config, with_phone(0, exempt=["phone"]))] == [
        ("phone", False)
    ]


def test_one_error_names_every_blocking_category():
    strata = strata_of(dict.fromkeys([f"kind-{letter}" for letter in "abcdefgh"], 1))
    with pytest.raises(InputError) as refusal:
        require_adequate(config_of(BAR_AND_FLOORS), sample_of((1,) * 8, strata))
    assert all(stratum.category in str(refusal.value) for stratum in strata)


def test_sample_explains_five_thin_categories_and_names_the_rest(project):
    project.rows(history(written=40, **dict.fromkeys("abcdefg", 1)))
    said = project.cli("sample").out

    assert said.count("too small to judge") == 5
    assert "Also too thin: f and g." in said
