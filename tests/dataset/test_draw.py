import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.common.errors import InputError
from orchestrator.dataset.sampling.draw import draw_rows, draw_sample
from orchestrator.records.rows import Ledger, Row, Stratum

AT = datetime(2027, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def draw(configure, tmp_path_factory):
    """The working rows, the held-out rows and the ledger of an in-memory draw."""
    base = configure(tmp_path_factory.mktemp("draw"))

    def run(rows, size, holdout=0, *, ledger=None, shares=None, **more):
        sample = replace(base.settings.sample, size=size, holdout=holdout, **more)
        counts = Counter(row.category for row in rows)
        strata = [Stratum(name, (shares or counts)[name], counts[name]) for name in sorted(counts)]
        config = replace(base, settings=replace(base.settings, sample=sample))
        sides, ledger = draw_rows(config, strata, rows, ledger or Ledger())
        return sides["working"], sides["holdout"], ledger

    return run


def distinct(**sizes):
    return [Row(f"{c}{n}", f"{c} {n}", c, ("A",)) for c, size in sizes.items() for n in range(size)]


def texts(rows):
    return {row.text.lower().strip() for row in rows}


def tally(rows):
    return Counter(row.category for row in rows)


def test_each_side_is_proportional_and_mixed(draw):
    working, held, _ = draw(distinct(a=600, b=300, c=100), 100, 50)
    assert tally(working) == {"a": 60, "b": 30, "c": 10}
    assert tally(held) == {"a": 30, "b": 15, "c": 5}
    assert len(tally(working[:20])) > 1


def test_a_one_row_category_does_not_upset_the_size(draw):
    assert len({row.id for row in draw(distinct(a=33, b=33, c=33, d=1), 10)[0]}) == 10


def test_a_top_up_comes_on_top_of_each_side(draw):
    working, held, _ = draw(distinct(a=180, b=20), 20, 10, top_up={"b": 6})
    assert tally(working) == {"a": 18, "b": 6}
    assert tally(held) == {"a": 9, "b": 6}


def test_a_scarce_category_is_shared_and_the_sizes_still_met(draw):
    working, held, _ = draw(distinct(a=100, b=10), 20, 20, shares={"a": 0.5, "b": 0.5})
    assert tally(working) == tally(held) == {"a": 15, "b": 5}


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(0, 72), st.integers(0, 9))
def test_distinct_texts_can_be_drawn_to_the_last_row(draw, sizes, holdout, seed):
    rows = distinct(z=2, **dict(zip("abcdef", sizes, strict=False)))
    holdout %= len(rows) - 1
    working, held, _ = draw(rows, len(rows) - holdout, holdout, seed=seed)
    assert len(held) == holdout
    assert sorted(row.id for row in working + held) == sorted(row.id for row in rows)


@settings(max_examples=300)
@given(st.integers(0, 10_000), st.integers(2, 40), st.integers(0, 20), st.integers(5, 100))
def test_with_repeated_texts_a_draw_is_exact_disjoint_and_repeatable(draw, seed, size, holdout, variety):
    chance = random.Random(seed)
    rows = [
        Row(str(n), f"{chance.choice('tT')}{chance.randrange(variety)} ", chance.choice("aaabbc"), ())
        for n in range(60)
    ]
    try:
        working, held, ledger = result = draw(rows, size, holdout, seed=seed)
    except InputError:
        # Only when the rows to spare are fewer than one text has, so that it may fit on neither side.
        assert 60 - size - holdout < max(Counter(row.text.lower() for row in rows).values())
        return
    assert len(working) == size
    assert len(held) == holdout
    assert not texts(working) & texts(held)
    assert draw(rows[::-1], size, holdout, seed=seed) == result
    assert draw(rows, size, holdout, seed=seed, ledger=ledger) == result


def test_a_text_keeps_its_side_when_the_size_the_seed_and_the_history_change(draw):
    working, held, ledger = draw(distinct(a=100), 30, 30)
    more_working, more_held, _ = draw(distinct(a=150), 90, 40, seed=1, ledger=ledger)
    assert not texts(working) & texts(more_held)
    assert not texts(held) & texts(more_working)


def test_held_out_texts_are_not_released_by_dropping_the_hold_out(draw):
    *_, ledger = draw(distinct(a=10), 4, 4)
    with pytest.raises(InputError, match=r"sample\.size is 7, but there is room for only 6 rows"):
        draw(distinct(a=10), 7, ledger=ledger)


def test_neither_side_leans_towards_common_texts(draw):
    common = [Row(f"c{n}", f"common {n % 20}", "a", ()) for n in range(100)]
    rows, shares = common + distinct(a=100), [0, 0]
    for seed in range(300):
        for side, drawn in enumerate(draw(rows, 40, 20, seed=seed)[:2]):
            shares[side] += sum(row.id.startswith("c") for row in drawn) / len(drawn) / 300
    assert shares == pytest.approx([0.5, 0.5], abs=0.025)


def test_a_short_history_is_refused_with_its_count(tmp_path, configure):
    config = configure(tmp_path, [(n, "x", "a", "A") for n in range(5)], sample={"size": 4, "holdout": 2})
    with pytest.raises(InputError, match=r"size is 4 and the hold-out 2 more, but history\.csv has 5 usable"):
        draw_sample(config, tmp_path, Ledger())


@pytest.mark.parametrize("ids", [{"id": "id"}, {}], ids=["with ids", "without"])
def test_neither_the_order_of_a_file_nor_its_context_alters_the_draw(tmp_path, configure, ids):
    rows = [(n, f"text {n % 500}", "a", "A", f"site {n}") for n in range(2000)]
    columns = {"text": "text", "truth": "parts", **ids}

    def drawn(rows, **context):
        history, sample = {"columns": columns, "context": context}, {"size": 20, "holdout": 20}
        config = configure(tmp_path, rows, header="id,text,shape,parts,site", history=history, sample=sample)
        draw, ledger = draw_sample(config, tmp_path, Ledger(), at=AT)
        assert draw_sample(config, tmp_path, ledger, at=AT) == (draw, ledger)
        return draw.working.rows + draw.holdout.rows

    first = drawn(rows, site="site")
    assert all(row.text == f"text {int(row.context['site'][5:]) % 500}" for row in first)
    assert drawn(random.Random(0).sample(rows, len(rows)), site="site") == first
    assert drawn(rows) == tuple(replace(row, context={}) for row in first)


def test_a_hold_out_can_follow_a_much_larger_draw_that_had_none(tmp_path, configure):
    rows = [(n, f"text {n}", "a", "A") for n in range(3000)]
    before, ledger = draw_sample(configure(tmp_path, rows, sample={"size": 2000}), tmp_path, Ledger())
    after, _ = draw_sample(configure(tmp_path, sample={"size": 20, "holdout": 20}), tmp_path, ledger)
    assert len(texts(after.holdout.rows) - texts(before.working.rows)) == 20
