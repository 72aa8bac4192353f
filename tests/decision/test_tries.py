"""How alpha is shared, over more tries than the command could make in a test."""

import random
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.decision.deciding import decide
from orchestrator.decision.tries.earlier_tries import contenders
from orchestrator.decision.tries.look_results import results_of
from orchestrator.records.manifest import Acceptance
from tests.project import criterion
from tests.samples import NOW, run_of

BAR = {"metric": "match", "at_least": 0.88}
FIRST = run_of({"all": [1, 1]}, criterion(BAR)).manifest


def after(looks, variants, **fields):
    number = len(looks) + 1
    return replace(FIRST, run=f"run-{number}", number=number, variants=variants, looks=tuple(looks), **fields)


@given(st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=4), min_size=1, max_size=12))
def test_the_first_look_gets_alpha_and_all_later_ones_together_get_less(runs):
    looks, parts = [], []
    for variants in runs:
        manifest = after(looks, {f"c{n}": v for n, v in enumerate(variants)}, slice="holdout", holdout_rows=9)
        parts.append(sum(1 / contenders(manifest, name) for name in manifest.variants))
        looks.append(manifest.look())

    assert parts[0] == 1
    assert sum(parts[1:]) < 1


def test_fifty_edits_on_the_working_rows_leave_the_hold_out_all_of_alpha():
    looks = []
    for edit in range(50):
        looks.append(after(looks, {"only": str(edit)}, holdout_rows=9).look())

    assert contenders(after(looks, {"only": "50"}, holdout_rows=9), "only") == 1
    assert contenders(after(looks, {"only": "49"}, holdout_rows=9, slice="holdout"), "only") == 1


def test_a_year_of_weekly_runs_leaves_an_accepted_candidate_all_of_alpha():
    accepted = Acceptance(by="Manager", at=NOW, candidate="only", run="run-1", reference="run-1", variant="same")
    looks, variants = [], {"only": "same", "rival": "other"}
    for _ in range(52):
        looks.append(after(looks, variants, accepted=accepted).look())

    assert contenders(after(looks, variants, accepted=accepted), "only") == 1


def test_a_look_at_a_few_rows_is_no_try():
    glance = replace(FIRST.look(), run="try-1", number=1, purpose="try")

    assert contenders(after([glance], FIRST.variants), "only") == 1


def tries_until_exit_0(noise, *, rule, rate, edited, rows=320, most=10):
    """The number of the first try that gave a final GO, if any did."""
    looks = []
    for number in range(1, most + 1):
        run = run_of({"all": [int(noise.random() < rate) for _ in range(rows)]}, criterion(BAR, rule=rule))
        manifest = after(looks, {"only": str(number) if edited else "same"})
        if (verdict := decide(replace(run, manifest=manifest))).exit_code == 0:
            return number
        looks.append(replace(manifest.look(), results=results_of(manifest, verdict)))
    return None


def test_trying_a_model_under_its_bar_again_and_again_seldom_gets_it_through():
    # Each try passes 3 times in 10 on its estimate, so nine more would get 24 in 25 of the failures through.
    noise = random.Random(1)
    ends = [tries_until_exit_0(noise, rule="estimate", rate=0.87, edited=True) for _ in range(60)]

    assert ends.count(1) > 10
    assert sum(end not in (1, None) for end in ends) <= 6
