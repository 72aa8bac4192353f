"""The page as a reviewer uses it: the first screen, ranges, counts, changed rows, money, links and small screens."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from orchestrator.decision.waves.wave_sizes import RowOrder
from orchestrator.records.evidence import Answer, Score
from orchestrator.records.manifest import Acceptance
from orchestrator.report.wording.plain_checks import plain_figure
from orchestrator.report.wording.worded_findings import findings_of
from orchestrator.sources.jobs.job_output import read_output
from tests.report.runs import CHECKS, NOW, SETTINGS, make_run
from tests.report.verdicts import VERDICTS

TWO = {"written": (3, 12), "phone": (1, 8)}
SMALL = {"categories": TWO, "right": {"larger": (11, 7), "cheaper": (10, 4)}}
PHONE = {"width": 375, "height": 740}


def match_only(rule):
    return {"criterion": {"rule": rule, "checks": CHECKS[:1]}, "jobs": None}


def opened_by(page, link):
    """The count above the rows that a link opens."""
    page.locator("#count").evaluate("count => count.textContent = ''")
    link.click()
    expect(page.locator("#count")).not_to_be_empty()
    return page.locator("#count").inner_text()


def shown_ids(page):
    return page.locator("#cards .id").all_inner_texts()


@pytest.mark.parametrize(
    ("kind", "heading", "final", "next_step"),
    [
        ("final GO", "GO final", "Yes.", "accept"),
        ("GO not final", "NOT FINAL a GO so far", "No: it has yet to pass a last test", "Run the last test"),
        ("NO-GO", "NO-GO", "Yes, for what was tested.", "try another"),
        ("INCONCLUSIVE", "INCONCLUSIVE", "No.", "more cases"),
    ],
)
def test_the_first_screen_says_in_everyday_words_what_was_decided_and_if_it_is_final(
    visit, kind, heading, final, next_step
):
    page = visit(VERDICTS[kind]())
    header = page.locator("header")
    points = dict(zip(header.locator("dt").all_inner_texts(), header.locator("dd").all_inner_texts(), strict=True))
    assert page.locator("h1").inner_text().strip() == heading
    assert points["Is it final?"].startswith(final)
    assert next_step in points["What next?"]
    assert points["Who set the bar?"] == "Service manager agreed to it on 2026-03-07, before any result was known."
    assert ("What is it worth?" in points) == (kind in ("final GO", "GO not final"))
    assert not re.search(r"confirmed|provisional|Signed|match|estimate|regression|\d\.\d+%", header.inner_text())
    expect(header).to_be_in_viewport(ratio=1)
    page.set_viewport_size(PHONE)
    expect(header.locator("div", has_text="What next?")).to_be_in_viewport(ratio=1)


def test_the_first_screen_shows_an_acceptance_and_the_change_since_the_last_run(visit):
    then = NOW - timedelta(days=5)
    accepted = Acceptance(by="Finance lead", at=then, candidate="larger", run="run-1", reference="run-1")
    before = make_run(categories=TWO, right={"larger": (11, 8)}, run="run-1", at=then)
    run = make_run(
        categories=TWO, right={"larger": (12, 6)}, template="{{ text }}", reference=before, accepted=accepted
    )
    header = visit(run).locator("header")
    expect(header).to_contain_text("Finance lead accepted larger on 2026-03-04.")
    expect(header).to_contain_text("Since the run of 2026-03-04, larger has had its prompt changed.")
    expect(header).to_contain_text("cases fixed: 1, broken: 2")


@pytest.mark.parametrize(("share", "shown"), [(0.9142, "91%"), (0.8796, "87.96%"), (0.88, "88%"), (0.998, "99.8%")])
def test_rounding_never_moves_a_figure_onto_its_bar_or_makes_it_perfect(share, shown):
    assert plain_figure("match", share, bar=0.88) == shown


def test_every_range_beside_an_outcome_gives_that_outcome_whether_written_or_drawn(visit):
    """The plain 95% bounds of 27 in 28 start at 84%, above the floor. Corrected for four candidates, they do not."""
    categories, right = {"written": (9, 200), "phone": (1, 28)}, dict.fromkeys("abc", (196, 27)) | {"d": (196, 26)}
    criterion = {"rule": "confidence", "checks": [{"metric": "match", "each_category_at_least": 0.82}]}
    page = visit(make_run(categories=categories, right=right, settings={"criterion": criterion}))
    assert page.locator("#categories td.open").count() == 4
    for cell in page.locator(":is(#categories, #checks) td:is(.pass, .open)").all():
        lower = float(re.search(r"([\d.]+)% to [\d.]+%", cell.inner_text())[1])
        assert (lower >= 82) == ("pass" in cell.get_attribute("class"))
    for cell in page.locator("#categories td:is(.pass, .open)").all():
        start, floor = (float(cell.locator(mark).get_attribute("x1")[:-1]) for mark in (".bounds", ".bar"))
        assert (start >= floor) == ("pass" in cell.get_attribute("class"))
    assert int(re.search(r"anywhere from (\d+)", page.locator("header").inner_text())[1]) < 82


def test_the_category_called_unsettled_is_the_one_that_the_verdict_names(visit):
    """Photo scores lowest, but has the rows to settle it. Phone has not."""
    categories = {"photo": (1, 300), "phone": (1, 12)}
    run = make_run(categories=categories, right=dict.fromkeys("abcd", (270, 11)), settings=match_only("estimate"))
    floors = [check for check in findings_of(run).verdict.candidates["a"].checks if check.category]
    assert [check.category for check in floors if check.confidence_outcome == "open"] == ["phone"]
    cell = visit(run).locator("#checks tr", has_text="weakest category").locator("td.pass").first
    expect(cell).to_contain_text("in photo")
    expect(cell).to_contain_text("unsettled in phone")


@pytest.mark.parametrize("candidates", [2, 12])
def test_nothing_is_cut_off_or_scrolls_sideways_with_long_names(visit, candidates):
    categories = {"hydraulic_cylinders_and_hoses_of_the_older_excavator_fleet": (3, 27), "phone": (1, 27)}
    right = {f"claude-sonnet-4-5-variant-{n}": (26, 9 + n) for n in range(candidates)}
    page = visit(make_run(categories=categories, right=right, baseline=True, settings=match_only("estimate")))
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    cut = "[...document.querySelectorAll('html, .fitted, .fitted td')].filter(e => e.scrollWidth > e.clientWidth + 1)"
    for width in (375, 768, 1280):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate(f"{cut}.map(e => e.closest('section')?.id + e.textContent.slice(0, 60))") == []
        assert page.locator("#categories td.drawn").first.bounding_box()["width"] >= 110


def test_a_count_of_rows_whose_truth_is_not_empty_opens_only_those(visit):
    run = make_run(**SMALL)
    rows = tuple(replace(row, truth=()) if place in (12, 13) else row for place, row in enumerate(run.sample.rows))
    page = visit(replace(run, sample=replace(run.sample, rows=rows)))
    table = page.locator("details", has_text="where the truth is not empty")
    table.locator("summary").click()
    link = table.locator("tr", has_text="phone").get_by_role("link", name="2 of 6")
    assert opened_by(page, link) == "Rows 1 to 6 of 6. On match: 4 fail, 2 pass, 0 unscored."


def test_under_waves_a_score_opens_all_that_was_measured_and_a_decision_the_rows_that_it_read(visit):
    run = VERDICTS["final GO"]()
    page = visit(run)
    failed = page.locator("#categories td.fail")
    assert "of 120. On match: 54 fail, 66 pass" in opened_by(page, failed.get_by_role("link", name="66 of 120"))
    first = RowOrder.of(run.sample, run.config.settings.sample.seed).by_category["phone"][:60]
    wrong = sorted(set(first) & {row.id for row in run.sample.rows_of("phone")[66:]})
    reason = page.locator(".standings li", has_text="cheaper")
    expect(reason).to_contain_text(f"({60 - len(wrong)} of 60)")
    for link in (failed.get_by_role("link", name="decided on 60 rows"), reason.get_by_role("link")):
        assert f"of 60. On match: {len(wrong)} fail" in opened_by(page, link)
        assert shown_ids(page) == wrong[:10]
    for link in page.locator("#categories .counted a").all():
        rows = re.search(r"(\d+) rows", link.inner_text())[1]
        assert f" of {rows}. " in opened_by(page, link)


def test_a_candidate_that_stopped_on_a_failure_does_not_read_as_in_doubt(visit):
    page = visit(VERDICTS["final GO"]())
    assert page.locator("td.open").count() == 0
    expect(page.locator("#checks")).not_to_contain_text("unknown")
    expect(page.locator("#checks tr", has_text="judge.Correctness")).to_contain_text("not measured")


def test_a_count_of_changed_rows_opens_them_each_with_its_earlier_answer(visit):
    before = make_run(categories=TWO, right={"larger": (11, 8)}, run="run-1")
    page = visit(make_run(categories=TWO, right={"larger": (12, 6)}, reference=before))
    whole = page.locator("#history table").first.locator("tr", has_text="All traffic")
    opened_by(page, whole.get_by_role("link", name="2", exact=True))
    assert shown_ids(page) == ["R00018", "R00019"]
    assert page.locator("#cards .change").all_inner_texts() == ["broken since the earlier run"] * 2
    assert page.locator("#cards .earlier .extra").count() == 0
    opened_by(page, whole.get_by_role("link", name="1", exact=True))
    assert shown_ids(page) == ["R00011"]
    expect(page.locator("#cards .change")).to_have_text("fixed since the earlier run")
    expect(page.locator("#cards .earlier")).to_contain_text("Earlier, in run run-1")
    expect(page.locator("#cards .earlier .extra")).to_have_text("extra HOSE-1")


def test_the_money_defines_a_miss_derives_its_rate_has_one_upper_bound_and_prints_its_working(visit):
    """The baseline is wrong on 4 of 24 rows, so no lift can pass 16.67 points."""
    settings = match_only("estimate") | {"value": SETTINGS["value"] | {"baseline": None, "misses_per_week": 20}}
    right = dict.fromkeys("abcd", (12, 12))
    categories = {"written": (1, 12), "phone": (1, 12)}
    page = visit(make_run(categories=categories, right=right, baseline=True, settings=settings))
    money = page.locator("#money")
    expect(money).to_contain_text("A miss is a case that goes wrong because its answer was wrong.")
    expect(money).to_contain_text("100% - 83.33% baseline = 16.67% wrong today")
    for line in (money.locator("tr", has_text="Lift over"), page.locator("#pairs tr", has_text="a minus the baseline")):
        expect(line.first).to_contain_text("to +16.67 pts")
    page.emulate_media(media="print")
    expect(money.locator(".steps").first).to_be_visible()


def test_the_filter_stays_in_the_address_in_another_section(visit):
    page = visit(make_run(**SMALL), "#rows?candidate=cheaper&category=phone")
    expect(page.locator("#count")).to_contain_text("of 8.")
    page.get_by_role("navigation").get_by_role("link", name="Money").click()
    expect(page).to_have_url(re.compile(r"#money\?candidate=cheaper&category=phone$"))
    page.reload()
    expect(page.locator("#count")).to_contain_text("of 8. On match: 4 fail")
    expect(page.get_by_role("heading", name="Money", exact=True)).to_be_in_viewport()


def test_a_row_has_its_own_link_which_can_be_copied(visit):
    page = visit(make_run(**SMALL), "#rows?candidate=cheaper", permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator("#count")).to_contain_text("of 20.")
    opened_by(page, page.get_by_role("link", name="R00017"))
    page.get_by_role("link", name="Copy a link").click()
    expect(page.locator("#copied")).to_have_text("Copied.")
    copied = page.evaluate("navigator.clipboard.readText()")
    page.goto("about:blank")
    page.goto(copied)
    expect(page.locator("#cards .id")).to_have_text(["R00017"])
    expect(page.get_by_role("search").get_by_label("Candidate")).to_have_value("cheaper")


def test_search_finds_a_fault_as_the_row_shows_it(visit):
    run = make_run(**SMALL)
    page = visit(run, f"#rows?search=missing+{run.sample.rows[19].truth[1]}&category=phone")
    expect(page.locator("#cards .id")).to_have_text(["R00019"])


def test_the_page_follows_a_dark_theme_and_prints_light(visit):
    page = visit(make_run(**SMALL), color_scheme="dark")

    def brightness(part):
        colour = page.locator("body").evaluate(f"body => getComputedStyle(body).{part}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    assert brightness("backgroundColor") < 50
    assert brightness("color") > 200
    page.emulate_media(media="print")
    assert brightness("color") < 50


@pytest.mark.parametrize("name", ["judge_byoi_low_scores_2026-08.jsonl", "judge_category_nova_lite_2025-05.jsonl"])
def test_the_marks_and_explanations_of_a_real_judge_job_stand_beside_their_rows(visit, shared, name):
    """The structure and marks are as recorded, but the explanations in these files are placeholders."""
    content = (shared / "aws/job-outputs" / name).read_bytes()
    marks = [row.scores["judge.Correctness"] for row in read_output(content, "judge")]
    run = make_run(categories={"all": (1, len(marks))}, right={"larger": (0,)})
    *others, judged = run.evidence
    scores = {"judge.Correctness": {row.id: mark for row, mark in zip(run.sample.rows, marks, strict=True)}}
    page = visit(replace(run, evidence=(*others, replace(judged, scores=judged.scores | scores))))
    for row, line in zip(run.sample.rows, content.splitlines(), strict=True):
        recorded = json.loads(line)["automatedEvaluationResult"]["scores"]
        (score,) = (score for score in recorded if score["metricName"] == "Builtin.Correctness")
        card = page.locator("#cards > li", has_text=row.id)
        expect(card.locator(".explanation")).to_contain_text(score["evaluatorDetails"][0]["explanation"])
        expect(card.locator(".scores")).to_contain_text(f"judge.Correctness {score['result']:.2f}")


def test_real_model_prose_shows_whole_as_an_answer_and_as_an_explanation_on_a_phone(visit, shared):
    """No recorded explanation is at hand, so a real job's replies, with their paragraphs and lists, stand in."""
    lines = (shared / "aws/job-outputs/programmatic_custom_toxicity_2025-01.jsonl").read_bytes().splitlines()
    prose = sorted((json.loads(line)["modelResponses"][0]["response"].strip() for line in lines), key=len)[-10:]
    run = make_run(categories={"all": (1, len(prose))}, right={"larger": (0,)})
    texts = {row.id: text for row, text in zip(run.sample.rows, prose, strict=True)}
    *others, judged = run.evidence
    judged = replace(
        judged,
        answers={row: Answer(text, ()) for row, text in texts.items()},
        scores=judged.scores | {"judge.Correctness": {row: Score(0, text) for row, text in texts.items()}},
    )
    page = visit(replace(run, evidence=(*others, judged)), viewport=PHONE)
    for row, text in texts.items():
        card = page.locator("#cards > li", has_text=row)
        assert text in card.locator(".explanation").inner_text()
        assert card.locator("pre").last.inner_text() == text
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
