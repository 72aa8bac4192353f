"""`pilot`: a file of cases or counts against the signed conditions."""

import pytest

from orchestrator import Evaluation
from orchestrator.sandbox import Reply
from tests.project import WRONG, criterion, script

VALUE = {"calls_per_week": 600, "misses_per_week": 22, "cost_per_miss": 1250, "investment": 310000, "baseline": 0.84}
CONDITION = {"outcome": "second_trip", "expected_fall": 0.4, "cases_per_week": 200, "comparison_weeks": 26}
BAR = {"metric": "match", "at_least": 0.88}


def signed_run(project, aws, *conditions, replies=()):
    aws.script = script(*replies)
    project.sign(criterion=criterion(BAR) | {"conditions": list(conditions)}, value=VALUE)
    return project.folder(project.run())


def pilot(project, text, *flags):
    project.write("pilot.csv", text)
    return project.cli("pilot", "pilot.csv", *flags)


def counts(cases, events):
    return f"arm,cases,second_trip\ncomparison,5000,200\npilot,{cases},{events}\n"


def test_each_state_has_its_exit_code(project, aws):
    signed_run(project, aws, "The depot manager agrees.", CONDITION)
    expected = {(2500, 50): ("met", 0), (400, 8): ("too early", 4), (2500, 200): ("not met", 3)}
    expected |= {(1, 0): ("too early", 4), (6000, 235): ("not met", 3)}
    for (cases, events), (state, code) in expected.items():
        outcome = pilot(project, counts(cases, events), "--json")
        assert outcome.json["state"] == state, cases
        assert outcome.code == code
        assert outcome.json["conditions"][0]["ran_out"] == (cases == 6000)


def test_the_change_and_its_value_join_the_decision_document_and_stay_there(project, aws):
    folder = signed_run(project, aws, CONDITION)

    shown = pilot(project, counts(2500, 50))

    # From 4% to 2% is a fall of half, and half of 22 trips at 1,250 for 52 weeks is 715,000.
    rebuilt = project.cli("report", "--format", "markdown").out
    for document in (shown.out, (folder / "decision.md").read_text(), (folder / "scorecard.html").read_text(), rebuilt):
        words = " ".join(document.split())
        assert "the pilot: met" in words.lower()
        assert "50.0%" in words
        assert "USD 715,000" in words
        assert "cannot show that the model caused the change" in words
        assert "SANDBOX" in words


def test_cases_give_what_their_counts_do_however_they_were_saved(project, aws):
    signed_run(project, aws, CONDITION)
    rows = [f"b{n};Before;{'Yes' if n < 200 else 'no'}" for n in range(5000)]
    rows += [f"a{n};After;{int(n < 50)}" for n in range(2500)]
    project.write("cases.csv", "\r\n".join(["\ufeffID;Arm;Second_Trip", *rows]))
    weekly = (
        'week,arm,cases,second_trip\n0,comparison,"5,000",200\n1,pilot,1250.0,25\n2,pilot,1250,25\nTotal,,7500,250\n'
    )
    project.write("weeks.csv", weekly)

    from_cases, from_counts = (Evaluation().pilot(name).conditions for name in ("cases.csv", "weeks.csv"))

    assert from_cases == from_counts
    assert from_cases[0].fall.estimate == 0.5


def test_unknown_outcomes_stay_in_the_count_and_cannot_help_the_pilot(project, aws):
    signed_run(project, aws, CONDITION)

    outcome = pilot(project, counts(2400, 48) + "pilot,100,\n", "--json")

    assert outcome.json["conditions"][0]["arms"]["pilot"] == {"cases": 2500, "events": 48, "unknown": 100}
    assert outcome.json["state"] == "too early"


def test_a_bad_file_is_refused_with_its_line_and_the_last_good_one_stands(project, aws):
    folder = signed_run(project, aws, CONDITION)
    pilot(project, counts(400, 8))
    before = (folder / "pilot.json").read_bytes()
    for text, words in {
        "arm,cases,trips\npilot,5,1\n": "second_trip",
        "arm,cases,second_trip\npilot,500,1\n": '"arm" is comparison',
        "arm,jobs,second_trip\npilot,500,12\n": 'needs a "cases" column',
        counts(10, 11): 'pilot.csv:3: "second_trip" is 11, which is more',
        counts(10, -1): "whole number",
        counts("1.200", 1): "whole number",
        counts(10, 1).replace("pilot", "trial"): "must be pilot or comparison",
        "id,arm,second_trip\n7,pilot,no\n7,pilot,no\n": "repeats row 2",
        "week,arm,cases,second_trip\n1,pilot,9,0\n1,pilot,9,0\n": "repeats row 2",
    }.items():
        refused = pilot(project, text)
        assert refused.code == 2, text
        assert words in refused.err
    assert (folder / "pilot.json").read_bytes() == before


def test_it_is_held_to_what_was_signed_and_to_every_condition(project, aws):
    complaints = {"outcome": "complaint", "falls_by": 0.3, "expected_fall": 0.5, "rate_today": 0.04}
    signed_run(project, aws, CONDITION, complaints)
    project.configure(criterion__conditions=[CONDITION])

    outcome = pilot(project, "arm,cases,second_trip,complaint\nbefore,5000,200,200\nafter,2500,50,50\n", "--json")

    assert [each["state"] for each in outcome.json["conditions"]] == ["met", "too early"]
    assert outcome.code == 4


def test_a_pilot_gives_no_exit_code_of_zero_to_a_run_without_a_final_go(project, aws):
    signed_run(project, aws, CONDITION, replies=[Reply(text=WRONG)])

    outcome = pilot(project, counts(2500, 50))

    assert outcome.code == 6
    assert "has no final GO" in outcome.out


def test_a_condition_in_words_cannot_be_tested(project, aws):
    signed_run(project, aws, "Fewer second trips.")

    refused = pilot(project, counts(2500, 50))

    assert refused.code == 2
    assert "no condition that is a number" in refused.err


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (CONDITION, "needs 12 weeks"),
        (CONDITION | {"comparison_weeks": 4}, "No pilot is long enough"),
        ({"outcome": "second_trip"}, "a true fall of 21.7%"),  # 310,000 of 22 x 1,250 x 52.
    ],
)
def test_plan_says_how_many_weeks_a_pilot_needs(project, condition, words):
    project.configure(criterion=criterion(BAR) | {"conditions": [condition]}, value=VALUE)
    assert words in project.cli("plan", "--offline").out


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ({"outcome": "second_trip"}, "needs `rate_today` and `expected_fall` and `cases_per_week`"),
        (CONDITION | {"rate_today": 0.1, "falls_by": 0.4}, "above its `falls_by`"),
        (CONDITION | {"expected_fall": 40}, "must be less than 1"),
        ({"outcom": "second_trip"}, 'Did you mean "outcome"'),
    ],
)
def test_a_condition_that_no_pilot_could_test_is_refused(project, condition, words):
    project.configure(criterion__conditions=[condition])
    assert words in project.cli("sign", "--by", "Service manager").err
