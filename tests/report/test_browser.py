"""The page's rows, filters and layout, in Chromium."""

import csv
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from orchestrator.records.evidence import Answer
from tests.report.reading import HOSTILE
from tests.report.runs import SETTINGS, crowded_run, make_run

SMALL = {"categories": {"written": (3, 12), "phone": (1, 8)}, "right": {"larger": (11, 7), "cheaper": (10, 4)}}


def ids(page):
    expect(page.locator("#explorer")).to_have_attribute("aria-busy", "false")
    return [int(text[1:]) for text in page.locator("#cards .id").all_inner_texts()]


def test_each_count_of_mistakes_opens_exactly_its_rows(visit):
    page = visit(make_run(**SMALL, mark=HOSTILE))
    for summary in page.locator("#mistakes summary").all():
        summary.click()
    cheaper = page.locator("#mistakes details", has_text="cheaper: 6 of 20 rows")
    cheaper.locator("tr", has_text="extra HOSE-1").get_by_role("link").click()
    expect(page.get_by_role("search").get_by_label("Candidate")).to_have_value("cheaper")
    assert ids(page) == [11, 17, 18]

    for link in page.locator("#mistakes .confusions a").all():
        link.click()
        expect(page.locator("#count")).to_contain_text(f"of {link.inner_text()}. On match: {link.inner_text()} fail")


def test_a_cell_leads_to_its_rows_with_failures_first_and_mistakes_marked(visit):
    run = make_run(**SMALL, baseline=True)
    page = visit(run)
    page.locator("#categories tr", has_text="phone").get_by_role("link", name="50.00%").click()
    expect(page.locator("#count")).to_have_text("Rows 1 to 8 of 8. On match: 4 fail, 4 pass, 0 unscored.")
    assert ids(page) == [16, 17, 18, 19, 12, 13, 14, 15]
    first, row = page.locator("#cards > li").first, run.sample.rows[16]
    expect(first).to_be_in_viewport()
    expect(first.locator(".row-text")).to_have_text(row.text)
    expect(first.locator(".answer .missing")).to_have_text(f"missing {row.truth[1]}")
    expect(first.locator(".answer .extra")).to_have_text("extra HOSE-1")
    expect(first.locator("pre")).to_have_text(f'{{"items": ["{row.truth[0]}", "HOSE-1"]}}')
    expect(first).to_contain_text("Human baseline")

    page.locator("#judge tr", has_text="cheaper").first.get_by_role("link").click()
    expect(page.get_by_label("Show")).to_have_value("judge.Correctness disagrees with match")
    assert ids(page) == [11, 17, 18]
    page.go_back()
    expect(page.get_by_role("search").get_by_label("Category")).to_have_value("phone")


def test_a_score_and_its_explanation_stand_only_beside_the_answer_that_they_scored(visit):
    run = make_run(**SMALL)
    harness, programmatic, judge, *others = run.evidence
    judge = replace(judge, answers=judge.answers | {"R00011": Answer("its own answer", ("OTHER",))})
    page = visit(replace(run, evidence=(harness, programmatic, judge, *others)))
    ours, judged = page.locator("#cards > li").first.locator(".answer").all_inner_texts()
    assert re.search(r"harness, programmatic job.*HOSE-1.*programmatic\.Accuracy 0\.50", ours, re.DOTALL)
    assert "judge" not in ours
    assert re.search(r"judge job.*its own answer.*judge\.Correctness 0\.50.*Weighed R00011", judged, re.DOTALL)


def test_filters_narrow_the_rows_and_the_address_brings_the_view_back(visit):
    run = make_run(**SMALL, lost=1)
    page = visit(run)
    form = page.get_by_role("search")
    form.get_by_label("Show").select_option("unscored")
    expect(page.locator("#cards")).to_contain_text("throttled")
    assert ids(page) == [0]
    form.get_by_label("Candidate").select_option("cheaper")
    form.get_by_label("Show").select_option("failures")
    assert ids(page) == [10, 11, 16, 17, 18, 19]
    form.get_by_label("Metric").select_option("missing")
    assert ids(page) == [10, 16, 19]
    form.get_by_label("Category").select_option("phone")
    form.get_by_label("Search").fill("(.*")
    expect(page.locator("#count")).to_have_text("No row fits these filters.")
    form.get_by_label("Search").fill("WEIGHED  r00019")
    assert ids(page) == [19]
    page.reload()
    assert ids(page) == [19]
    expect(form.get_by_label("Search")).to_have_value("WEIGHED  r00019")


def test_the_keyboard_alone_reaches_a_cell_its_rows_and_their_next_page(visit):
    page = visit(make_run(**SMALL), "#categories")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="The rows, failures first")).to_be_focused()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("Rows 1 to 10 of 20. On match: 6 fail, 14 pass, 0 unscored.")
    for key in (*["Tab"] * 15, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#count")).to_contain_text("Rows 11 to 20 of 20.")


def test_a_link_to_a_view_that_this_run_lacks_says_so_and_shows_no_rows(visit):
    page = visit(make_run(**SMALL), "#rows?candidate=__proto__&category=%E0&metric=x&show=constructor&page=99")
    expect(page.locator("#count")).to_contain_text('This run has no candidate "__proto__" and no category')
    assert ids(page) == []
    page.get_by_role("search").get_by_label("Candidate").select_option("cheaper")
    expect(page.locator("#count")).to_contain_text("Rows 1 to 10 of 20.")


def test_markup_in_rows_answers_explanations_and_names_stays_text(visit):
    page = visit(make_run(categories={HOSTILE: (1, 3), "plain": (1, 3)}, right={HOSTILE: (1, 3)}, mark=HOSTILE))
    page.locator("#categories td a").nth(1).click()
    expect(page.get_by_role("search").get_by_label("Category")).to_have_value(HOSTILE)
    for part in (".head", ".row-text", ".extra", ".explanation"):
        assert HOSTILE in page.locator(f"#cards {part}").first.inner_text()
    assert page.locator("img").count() == 0


def test_a_large_run_is_packed_and_its_rows_read_the_same(visit, tmp_path):
    run = make_run(**SMALL, baseline=True)
    texts = {"R00000": "and so on " * 500_000, "R00016": "größer <id>"}
    rows = tuple(replace(row, text=texts.get(row.id, row.text)) for row in run.sample.rows)
    page = visit(replace(run, sample=replace(run.sample, rows=rows)), "#rows?category=phone&search=Größer")
    assert (tmp_path / "scorecard.html").stat().st_size < 500_000
    page.get_by_role("search").get_by_label("Candidate").select_option("cheaper")
    expect(page.locator("#count")).to_contain_text("Rows 1 to 1 of 1. On match: 1 fail")
    expect(page.locator(".row-text")).to_have_text("größer <id>")
    expect(page.locator(".explanation")).to_contain_text("Weighed R00016")


def test_the_id_tokens_of_a_real_history_are_visible(visit, shared):
    with (shared / "data" / "maintie_flat.csv").open(newline="") as file:
        text = next(line["text"] for line in csv.DictReader(file) if "<id>" in line["text"])
    run = make_run(**SMALL)
    rows = (replace(run.sample.rows[0], text=text), *run.sample.rows[1:])
    page = visit(replace(run, sample=replace(run.sample, rows=rows)), "#rows?search=%3Cid%3E")
    assert len(ids(page)) == 1
    assert page.locator(".row-text").inner_text() == text


def test_without_javascript_the_verdict_is_on_the_first_screen_and_the_tables_read(visit):
    page = visit(make_run(sandbox=True, holdout_rows=320), java_script_enabled=False)
    assert page.locator("h1").inner_text() == "NOT FINAL a GO so far"
    for part in (".flags", ".points", ".standings"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]
    failed = page.locator("#categories td.fail")
    assert re.match(r"71\.43%\s+FAIL\s+20 of 28\s+54\.33% to 84\.91%", failed.inner_text())
    track, floor, estimate = (failed.locator(mark).bounding_box() for mark in (".track", ".bar", "circle"))
    centres = [(box["x"] + box["width"] / 2 - track["x"]) / track["width"] for box in (floor, estimate)]
    assert centres == pytest.approx([(80 - 50) / 50, (71.43 - 50) / 50], abs=0.01)
    assert not page.locator("#explorer").is_visible()


@pytest.mark.parametrize(
    ("rule", "allocation"), [("estimate", "proportional"), ("confidence", "proportional"), ("confidence", "waves")]
)
def test_five_candidates_and_fourteen_categories_fit_a_phone_and_print_on_two_pages(visit, rule, allocation):
    settings = {"criterion": SETTINGS["criterion"] | {"rule": rule}, "sample": {"size": 805, "allocation": allocation}}
    page = visit(crowded_run(sandbox=True, settings=settings), viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 2
    page.emulate_media(media="print")
    for part in ("#money .steps", "#categories .key", "#categories .plot"):
        expect(page.locator(part).first).to_be_visible()
