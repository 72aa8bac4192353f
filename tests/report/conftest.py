"""The page in Chromium, opened from disk. A test that uses `visit` also fails on a console error or a request."""

import os

import pytest
from playwright.sync_api import sync_playwright

from orchestrator.report.formats.forms import render
from orchestrator.report.wording.worded_findings import findings_of
from tests.report import chromium


@pytest.fixture(scope="module")
def browser():
    if not chromium.installed() and not os.environ.get("CI"):
        pytest.skip("there is no Chromium")
    with sync_playwright() as playwright:
        launched = chromium.launch(playwright)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    path, problems, pages = tmp_path / "scorecard.html", [], []

    def opened(run, fragment="", **options):
        path.write_text(render(findings_of(run), "html"))
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or problems.append(request.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []
