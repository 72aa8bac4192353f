"""Time the scorecard at 1,000 and 10,000 rows: writing it, opening it and filtering it.

Each run is synthetic, with three candidates, a harness and both jobs. Run from the project's root, with
Chromium on the PATH:  python -m scripts.bench.scorecard
Exits 1 if opening or filtering takes more than three times as long at the larger size.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from orchestrator.report.formats.forms import render
from orchestrator.report.wording.worded_findings import findings_of
from tests.report.chromium import launch
from tests.report.runs import make_run, sized_run

SIZES = (1_000, 10_000)
REPEATS = 7
MOST_GROWTH = 3

# Both end when the rows are ready and the next frame is drawn. Opening counts from the start of the navigation.
PAINTED = """new Promise(function wait(done) {
    const ready = document.getElementById("explorer").ariaBusy === "false";
    requestAnimationFrame(() => setTimeout(() => (ready ? done(performance.now()) : wait(done))));
})"""
FILTER = f"""async ([name, value]) => {{
    await {PAINTED};
    const start = performance.now(), control = document.forms[0].elements[name];
    control.value = value;
    control.dispatchEvent(new Event("input", {{bubbles: true}}));
    await new Promise((next) => setTimeout(next));
    return await {PAINTED} - start;
}}"""
FILTERS = {
    "another candidate": ("candidate", "cheaper"),
    "search": ("search", "firing"),
    "one category": ("category", "written report"),
    "failures only": ("show", "failures"),
}


def measure(browser: Browser, rows: int, folder: Path) -> tuple[dict[str, float], dict[str, float]]:
    """Facts about writing the page, and the median milliseconds of each thing that a reader does with it."""
    findings, path = findings_of(sized_run(rows)), folder / f"{rows}.html"
    writing = []
    for _ in range(3):
        start = time.perf_counter()
        page_text = render(findings, "html")
        render(findings, "markdown")
        writing.append(1000 * (time.perf_counter() - start))
    path.write_text(page_text)
    times: dict[str, list[float]] = {name: [] for name in ("open", *FILTERS)}
    for _ in range(REPEATS):
        page = browser.new_page()
        page.goto(path.as_uri())
        times["open"].append(page.evaluate(PAINTED))
        page.locator("#explorer").scroll_into_view_if_needed()
        for name, change in FILTERS.items():
            times[name].append(page.evaluate(FILTER, change))
        page.close()
    facts = {"write HTML and Markdown": statistics.median(writing), "size (kB)": path.stat().st_size / 1000}
    return facts, {name: statistics.median(taken) for name, taken in times.items()}


def main() -> int:
    findings = findings_of(make_run(categories={"all": (1, 2)}, right={"only": (1,)}))
    start = time.perf_counter()
    render(findings, "html")
    print(f"Imports and the template, once for each process: {1000 * (time.perf_counter() - start):.0f} ms")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch(playwright)
        (small_facts, small), (large_facts, large) = (measure(browser, rows, Path(folder)) for rows in SIZES)
        browser.close()
    print(f"{'Milliseconds':<26}{SIZES[0]:>8,}{SIZES[1]:>8,}{'ratio':>7}")
    for (name, few), many in zip((small_facts | small).items(), (large_facts | large).values(), strict=True):
        print(f"{name:<26}{few:>8,.0f}{many:>8,.0f}{many / few:>7.1f}")
    return int(any(large[name] > MOST_GROWTH * small[name] for name in small))


if __name__ == "__main__":
    sys.exit(main())
