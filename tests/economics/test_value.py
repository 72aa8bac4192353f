"""The money claims no more than the history allows, and says what it assumes."""

import pytest

from orchestrator.sandbox import Reply
from tests.project import RIGHT, WRONG, criterion, history, script

VALUE = {"currency": "AUD", "calls_per_week": 600, "cost_per_miss": 1000, "weeks_per_year": 50}
A_MISS_A_WEEK = 50_000
REPAYS = criterion({"metric": "annual_value", "at_least": 100_000})


def evaluated(project, aws, *, picked, trips=None, wrong=0, blank=0, **value):
    """A hundred rows. People's first picks are `picked`, and the model's first `wrong` answers lack the part."""
    rows = history(all=100 + blank)
    for n, row in enumerate(rows):
        row |= {"picked": picked[n] if n < len(picked) else "SEAL-1", "trip": "yes" if n < (trips or 0) else "no"}
    project.rows([*rows[:100], *(row | {"truth": ""} for row in rows[100:])])
    aws.script = script(*(Reply(prompt=f"<all {n}>", text=WRONG) for n in range(wrong)))
    project.sign(
        history__columns__baseline="picked",
        history__columns__second_trip=None if trips is None else "trip",
        history__blank_truth="unlabelled",
        sample__size=100,
        criterion=REPAYS,
        value=VALUE | value,
    )
    return project.run()


def test_with_no_count_of_misses_each_right_answer_avoids_one(project, aws):
    ran = evaluated(project, aws, picked=["PUMP-9"] * 20, wrong=5)

    assert ran.check("annual_value")["estimate"] == pytest.approx(600 * 0.15 * A_MISS_A_WEEK)
    assert "Each extra right answer avoids one miss" in project.cli("report", "-f", "markdown").out


def test_the_stated_assumption_is_the_one_that_the_formula_uses(project, aws):
    ran = evaluated(project, aws, picked=["PUMP-9"] * 20, wrong=5, misses_per_week=24, assumption="Vans are free.")

    assert ran.check("annual_value")["estimate"] == pytest.approx(18 * A_MISS_A_WEEK), "for 90 more right answers"
    for shown in (ran.out, *(project.cli("report", "-f", form).out for form in ("html", "markdown", "text"))):
        words = " ".join(shown.split())
        assert "each extra right answer avoids 0.2 misses" in words
        assert "Vans are free." in words
        assert "avoids one miss" not in words


def test_no_more_trips_are_avoided_than_the_history_has(project, aws):
    ran = evaluated(project, aws, picked=["PUMP-9"] * 20, wrong=5, trips=4)

    assert ran.check("annual_value")["estimate"] == pytest.approx(18 * A_MISS_A_WEEK), "three quarters of 24"
    assert ran.check("annual_value")["upper"] <= 24 * A_MISS_A_WEEK
    assert "24 second trips" in project.cli("report", "-f", "markdown").out


def test_trips_counted_on_unlabelled_rows_too_are_not_cut_by_the_share_of_calls(project, aws):
    ran = evaluated(project, aws, picked=["PUMP-9"] * 20, trips=8, blank=100, share_of_calls=0.5)
    assert ran.check("annual_value")["estimate"] == pytest.approx(24 * A_MISS_A_WEEK)


def test_trips_with_other_causes_do_not_make_a_right_answer_worth_more_than_one(project, aws):
    ran = evaluated(project, aws, picked=["PUMP-9"] * 20, wrong=5, trips=50)
    assert ran.check("annual_value")["estimate"] == pytest.approx(600 * 0.15 * A_MISS_A_WEEK)


@pytest.mark.parametrize(
    ("lacking", "value", "misses_added"),
    [(2, {}, 18), (2, {"misses_per_week": 20}, 30), (0, {"misses_per_week": 20}, 30)],
)
def test_the_lower_of_the_two_values_decides(project, aws, lacking, value, misses_added):
    """People mostly err by packing a spare, which costs no trip. The model matches more often, but leaves parts out."""
    picked = ["PUMP-9"] * lacking + ["SEAL-1;SPARE-2"] * (20 - lacking)
    ran = evaluated(project, aws, picked=picked, wrong=5, **value)

    worth = ran.json["candidates"]["larger"]["value"]
    assert ran.code == 3
    assert worth["from_match"]["annual"]["estimate"] > 100_000
    assert ran.check("annual_value")["estimate"] == pytest.approx(-misses_added * A_MISS_A_WEEK)
    assert worth["annual"]["estimate"] == ran.check("annual_value")["estimate"]
    assert f"Value a year: larger AUD -{misses_added * A_MISS_A_WEEK:,}" in project.cli("report").out


@pytest.mark.parametrize(
    ("field", "nothing", "seal"),
    [(None, "none", "SEAL-1"), ("parts", '{"parts": []}', RIGHT), ("parts", '{"parts": ["None"]}', RIGHT)],
)
@pytest.mark.parametrize(("truth", "guess"), [("", "None"), ("none", ""), ("NONE", "none")])
def test_no_way_of_writing_no_parts_gives_a_lift_to_a_copy_of_people(project, aws, field, nothing, seal, truth, guess):
    rows = [row | {"guess": "SEAL-1"} for row in history(written=14)]
    project.rows(rows + [row | {"truth": truth, "guess": guess} for row in history(phone=6)])
    aws.script = script(Reply(prompt="<phone", text=nothing), Reply(text=seal))
    project.sign(
        history__columns__baseline="guess",
        history__blank_truth="empty_list",
        prompt__answer_field=field,
        value={"calls_per_week": 100, "cost_per_miss": 10},
        criterion=criterion({"metric": "match", "at_least": 0.9}, {"metric": "annual_value", "at_least": 1000}),
    )

    outcome = project.run()

    assert outcome.code == 3
    assert outcome.check("match")["estimate"] == 1
    assert outcome.check("annual_value")["estimate"] == 0


def test_value_is_the_paired_lift_over_a_measured_baseline(project, aws):
    rows = history(written=14, phone=6)
    for index, row in enumerate(rows):
        row["guess"] = "PUMP-9" if index < 3 else "SEAL-1;SPARE-2" if index < 5 else "seal-1"
        row["again"] = "yes" if index < 2 else "no"
    project.rows(rows)
    aws.script = script(Reply(prompt="<phone 0>", text=WRONG))
    project.sign(
        history__columns__baseline="guess",
        history__columns__second_trip="again",
        value={"calls_per_week": 100, "cost_per_miss": 10, "weeks_per_year": 50},
    )
    value = project.run().json["candidates"]["larger"]["value"]

    assert value["from_match"]["baseline"] == 0.75
    assert value["from_match"]["baseline_measured"] is True
    assert value["from_match"]["annual"]["estimate"] == pytest.approx(10 * 500 * (5 - 1) / 5), "of ten trips a week"
    assert value["from_missing"]["annual"]["estimate"] == pytest.approx(10 * 500 * (3 - 1) / 3)
    assert "10.00% (2 of 20" in project.cli("report").out
    project.sign(value={"calls_per_week": 100, "cost_per_miss": 10, "weeks_per_year": 50, "misses_per_week": 8})
    scaled = project.run().json["candidates"]["larger"]["value"]["from_match"]["annual"]
    assert scaled["estimate"] == pytest.approx(8 * 500 * 4 / 5)
    assert scaled["upper"] == pytest.approx(8 * 500)


def test_a_share_of_calls_is_never_applied_to_a_rate_that_includes_the_other_calls(project):
    rows = history(written=14, phone=6)
    rows[0]["truth"] = ""
    project.rows(rows)
    value = {"calls_per_week": 100, "cost_per_miss": 10, "baseline": 0.8, "share_of_calls": 0.18}
    project.configure(history__blank_truth="empty_list", value=value)

    refused = project.cli("sign", "--by", "Service manager")
    assert refused.code == 2
    assert "value.share_of_calls" in refused.err
