"""What every form must tell a reader. The default run is the worked example: 91.42% GO and 88.60% NO-GO."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from orchestrator.records.evidence import Evidence, Score
from orchestrator.records.looks import Look
from orchestrator.records.manifest import Acceptance, Signature, TrendPoint
from orchestrator.report.formats.forms import render
from orchestrator.report.wording.worded_findings import findings_of
from tests.report.reading import documents, lacking
from tests.report.runs import CHECKS, NOW, RIGHT, make_run

DETAILED = ("html", "html-no-text", "full terminal")
DECISION = (*DETAILED, "markdown")
SMALL = {"categories": {"written": (3, 12), "phone": (1, 8)}, "right": {"larger": (12, 7)}}
MATCH_ONLY = {"criterion": {"rule": "estimate", "checks": CHECKS[:1]}}
EARLIER = NOW - timedelta(days=5)


def look(side):
    return Look(run="run-1", at=EARLIER, slice=side, sandbox=False, variants={"larger": "an older prompt"})


def test_every_form_gives_the_verdict_the_deciding_check_and_the_signer():
    assert not lacking(
        make_run(),
        'The candidate "larger" meets the agreed bar.',
        "luck could have tipped it",
        "match is 91.42% and needs at least 88.00%",
        "match in phone transcript is 71.43% (20 of 28) and needs at least 80.00%",
        "The sample is too small to settle",
        "rows short of settled. Each new draw faces a stricter test",
        "signed by Service manager, 2026-03-07 14:30 UTC",
        "The human baseline is a stated 84.00%",
        "Today's second-trip rate is 20.40% (1,020 of 5,000",
    )


def test_the_decision_has_the_gap_the_bounds_the_money_the_untested_link_and_the_conditions():
    assert not lacking(
        make_run(),
        "3.42 pts to spare",
        "8.57 pts short",
        "88.36% to 93.88%",
        "AUD 520,994",
        "AUD 210,994",
        "88.42%",
        "Only a pilot can test that.",
        "A pilot must count the second trips.",
        "not a judge's bias",
        forms=DECISION,
    )


def test_a_no_is_argued_as_fully_as_a_yes():
    run = make_run(right={"cheaper": RIGHT["cheaper"]})
    wanted = ('The candidate "cheaper" does not meet', "8.57 pts short", "AUD 323,021", "from match to money")
    assert not lacking(run, *wanted, forms=DECISION)


def test_an_inconclusive_run_says_what_the_figure_could_be():
    run = make_run(settings={"criterion": {"rule": "confidence", "checks": CHECKS}})
    assert not lacking(run, "Nothing is decided.", "the true figure could be anywhere from")


def test_a_miss_smaller_than_the_rounding_is_not_shown_as_a_gap_of_zero():
    criterion = {"rule": "estimate", "checks": [{"metric": "match", "at_least": 0.91424}]}
    assert not lacking(make_run(settings={"criterion": criterion}), "just short", forms=DECISION)


@pytest.mark.parametrize(
    ("manifest", "phrases"),
    [
        ({"sandbox": True}, ["SANDBOX"]),
        ({"explore": True, "signatures": ()}, ["EXPLORATORY", "NO VERDICT", "No criterion was signed"]),
        (
            {"holdout_rows": 320, "looks": (look("working"),)},
            ["Do not act on it yet", "2 variants of model and prompt"],
        ),
        ({"looks": (look("working"),)}, ["ROWS REUSED", "2 variants"]),
        ({"slice": "holdout"}, ["No earlier run has used the hold-out."]),
        ({"slice": "holdout", "looks": (look("holdout"),)}, ["HOLD-OUT REUSED", "no longer unseen"]),
        ({"traffic_now": {"written": 0.6, "phone": 0.4}}, ["TRAFFIC HAS MOVED", "phone from 25.0% to 40.0%"]),
        (
            {"accepted": Acceptance(by="Finance lead", at=EARLIER, candidate="larger", run="run-1", reference="run-1")},
            ["The accepted candidate, larger, meets", "larger was accepted by Finance lead, 2026-03-04"],
        ),
        (
            {
                "looks": (look("working"),),
                "signatures": (
                    Signature(by="Service manager", at=EARLIER - timedelta(days=1), hash="a" * 64, terms={}),
                    Signature(by="Finance lead", at=NOW, hash="b" * 64, terms={}),
                ),
            },
            ["SIGNED AFTER RESULTS", "signed by Service manager, 2026-03-03", "signed again by Finance lead"],
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_what_changes_how_a_verdict_reads_is_in_every_form(manifest, phrases):
    assert not lacking(make_run(**SMALL, **manifest), *phrases)


def test_a_plain_run_raises_no_flag():
    flags = "SANDBOX|EXPLORATORY|NOT FINAL|REUSED|SIGNED A|HAS MOVED"
    assert [form for form, words in documents(make_run(**SMALL)).items() if re.search(flags, words)] == []


def test_reused_evidence_is_dated_and_the_harness_is_placed():
    run = make_run(**SMALL)
    pieces = tuple(replace(piece, run="run-1", at=EARLIER) for piece in run.manifest.pieces[:1])
    run = replace(run, manifest=replace(run.manifest, pieces=pieces))
    assert not lacking(run, "EVIDENCE REUSED", "larger (harness) from run run-1 of 2026-03-04")
    assert not lacking(run, "The harness ran from office", "40 days before this run", forms=(*DETAILED, "terminal"))


def test_a_candidate_that_aws_refused_has_its_reason_and_no_scores():
    run = make_run(**SMALL, failures={"refused": "ValidationException: no such model"})
    assert not lacking(run, "NOT-EVALUATED", "ValidationException")
    assert lacking(run, "no such model") == [("html-no-text", "no such model")]


def test_a_run_in_which_no_candidate_ran_is_still_reported():
    run = make_run(right={}, failures={"first": "denied", "second": "denied"})
    assert not lacking(run, "No candidate could be evaluated.")


def test_lost_rows_stay_in_the_denominator_and_give_a_range():
    run = make_run(categories={"all": (1, 10)}, right={"larger": (10,)}, lost=3, settings=MATCH_ONLY)
    assert not lacking(run, "INCONCLUSIVE", "70.00% to 100.00%", "3 of 10 rows in the harness")
    assert not lacking(run, "of 10 requests, 7 answered, 3 unscored; 3 throttles", forms=["terminal"])


def test_a_p95_of_calls_that_were_all_lost_is_unknown_and_not_zero():
    assert not lacking(make_run(**SMALL, lost=20), "latency_p95 is unknown (0 scored, 20 of 20 unscored)")


def test_a_p95_that_fails_on_a_few_timeouts_is_not_called_unknown():
    run = make_run(categories={"all": (1, 20)}, right={"larger": (20,)})
    attempts = run.attempts["larger"]
    late = (replace(attempt, fault="timeout", final=True, usage=None) for attempt in attempts[:2])
    run = replace(run, attempts={"larger": (*late, *attempts[2:])})
    assert not lacking(run, "Fails 1 of 6 checks: latency_p95 is no answer in time")


def test_pooled_and_exempt_categories_are_named():
    run = make_run(**SMALL)
    written, phone = run.sample.strata
    strata = (written, replace(phone, exempt=True, pooled=("radio", "fax")))
    run = replace(run, sample=replace(run.sample, strata=strata))
    assert not lacking(run, "phone pools radio and fax", "Exempt from floors, but counted overall: phone.")


@pytest.mark.parametrize(
    ("absent", "phrase"),
    [
        ({"harness": None, "quota": None}, "No harness ran"),
        ({"jobs": None}, "The harness ran from office"),
        ({"value": None, "quota": None}, "not turned into money"),
    ],
)
def test_a_run_with_parts_left_out_says_what_it_has(absent, phrase):
    assert not lacking(make_run(**SMALL, settings=MATCH_ONLY | absent), "96.88%", phrase, forms=DETAILED)


def test_an_exploratory_run_without_a_criterion_has_scores_and_no_outcomes():
    shown = documents(make_run(**SMALL, settings={"criterion": None}, explore=True, signatures=()))
    for words in shown.values():
        assert "96.88%" in words
        assert "programmatic.Accuracy" in words
        assert not re.search(r"% (pass|fail|undecided)\b|\bGO\b(?! and as)", words, re.IGNORECASE)


def test_job_scores_are_never_written_as_match_rates():
    """Every judged answer here has full marks or none, so its count could pass for a count of matches."""
    run = make_run(categories={"all": (1, 20)}, right={"larger": (20,)})
    for words in documents(run).values():
        assert re.search(r"programmatic\.Accuracy[^%]{0,80}? 1\.000", words)
    page = render(findings_of(run), "html-no-text")
    for metric in ("programmatic.Accuracy", "judge.Correctness"):
        table = re.search(rf"<summary>{metric}: [^<]*not a match rate</summary>.*?</details>", page, re.DOTALL)[0]
        assert "1.000" in table
        assert "100.00%" not in table
        assert "20 of 20" not in table


def test_a_judge_floor_that_decides_is_not_worded_as_a_count_of_matches():
    criterion = {"rule": "estimate", "checks": [{"metric": "judge.Correctness", "each_category_at_least": 0.9}]}
    run = make_run(categories={"all": (1, 20)}, right={"larger": (20,)}, settings={"criterion": criterion})
    assert not lacking(run, "judge.Correctness in all is 1.000 and needs at least 0.900")


def test_the_judge_is_held_against_match_with_its_disagreements_listed():
    """Of 6 wrong answers the judge passes the 4 with only an extra item: kappa is 1 - 0.2 / (0.9 * 0.3 + 0.7 * 0.1)."""
    run = make_run(categories={"all": (1, 20)}, right={"larger": (14,)})
    phrases = ("80.00% 0.41 66.67%", "4 of 6", "0 of 14", "They disagree on R00015, R00016, R00018 and R00019.")
    assert not lacking(run, *phrases, forms=DETAILED)


def test_candidates_are_compared_in_pairs():
    phrases = ("cheaper minus larger", "-2.82 pts, worse", "0 better", "9 worse")
    assert not lacking(make_run(), *phrases, forms=DETAILED)


def test_operations_have_their_arithmetic_and_the_advice():
    phrases = ("5,946", "3,050", "83,244", "42,700", "USD 6.04", "58.38% headroom", "400, cutting 0.00% of answers")
    assert not lacking(make_run(), *phrases, forms=DETAILED)


def test_provenance_has_the_arns_and_the_whole_hashes():
    run = make_run(**SMALL)
    hashes = (run.manifest.sample_hash, run.manifest.signatures[0].hash, run.manifest.variants["larger"])
    arns = (run.targets["larger"].profile_arn, *(job.arn for job in run.jobs))
    assert not lacking(run, *hashes, *arns, "ap-southeast-2", "computed from the harness's answers", forms=DETAILED)


def test_marks_from_a_review_and_notes_from_a_source_are_shown():
    run = make_run(**SMALL)
    rows = [row.id for row in run.sample.rows[8:16]]
    review = Evidence(
        candidate="larger",
        source="human",
        answers={row: run.evidence[0].answers[row] for row in rows},
        scores={"human.fit": {row: Score(float(row != rows[0])) for row in rows}},
        scope=frozenset(rows),
        notes=("Two rows came back twice.",),
    )
    run = replace(run, evidence=(*run.evidence, review))
    assert not lacking(run, "human.fit", "81.25%", "Two rows came back twice.")
    assert not lacking(run, "judge.Correctness against human.fit", forms=DETAILED)


def test_scores_on_rows_with_something_to_find_stand_beside_the_constant_answer():
    run = make_run(categories={"all": (1, 10)}, right={"larger": (9,)})
    rows = tuple(replace(row, truth=()) if place < 6 else row for place, row in enumerate(run.sample.rows))
    run = replace(run, sample=replace(run.sample, rows=rows))
    assert not lacking(run, "would match 60.00%", "On the 4 rows whose truth is not empty, match is: larger 75.00%.")


def test_a_regression_names_its_category_and_rows_and_the_trend_follows():
    gate = {"criterion": {"rule": "estimate", "checks": [{"metric": "match", "no_regression": "each_category"}]}}
    point = TrendPoint(run="run-1", at=EARLIER, verdict="GO", metric="match", estimates={"larger": 1}, same_sample=True)
    before = make_run(**SMALL | {"right": {"larger": (12, 8)}}, run="run-1")
    run = make_run(**SMALL | {"right": {"larger": (12, 1)}}, settings=gate, reference=before, trend=(point,))
    assert not lacking(run, "change in match in phone", "-87.50 pts", "R00013, R00014")
    assert not lacking(run, "Trend in match", "run-1 2026-03-04 GO 100.00%", "NO-GO 78.12%", forms=DETAILED)
    assert not lacking(run, "An unscored row counts here as the worst value.", forms=DETAILED)
