"""A row's earlier turns and files, in Chromium."""

import base64
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from orchestrator.records.attachments import Attachment, Turn
from orchestrator.report.formats.forms import render
from orchestrator.report.wording.worded_findings import findings_of
from tests.photos import photo
from tests.report import chromium
from tests.report.runs import make_run


@pytest.mark.skipif(not chromium.installed(), reason="there is no Chromium")
def test_a_row_shows_its_earlier_turns_and_its_files(tmp_path):
    run = make_run(categories={"written": (1, 8)}, right={"larger": (4,), "cheaper": (4,)})
    uri = f"data:image/png;base64,{base64.b64encode(photo()).decode()}"
    files = (
        Attachment(kind="photo", path="a.png", likeness="", thumbnail=uri),
        Attachment(kind="document", path="b.pdf", likeness=""),
    )
    rows = tuple(replace(row, files=files, turns=(Turn("user", "<b>It leaks"),)) for row in run.sample.rows)
    path = tmp_path / "scorecard.html"
    path.write_text(render(findings_of(replace(run, sample=replace(run.sample, rows=rows))), "html"))
    with sync_playwright() as playwright:
        page = chromium.launch(playwright).new_page()
        page.goto(f"{path.as_uri()}#rows?show=failures")
        card = page.locator("#cards > li").first
        expect(card.locator("img")).to_have_js_property("naturalWidth", 150)
        expect(card).to_contain_text("user: <b>It leaks")
        expect(card).to_contain_text("b.pdf")
