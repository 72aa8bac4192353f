"""A reader who takes the scorecard at its word, and does its sums, is not misled."""

import re

import pytest

from orchestrator.report.formats.terminal import print_verdict
from orchestrator.report.wording.worded_findings import findings_of
from tests.project import criterion, history, script
from tests.report.reading import documents, lacking, printed
from tests.report.runs import crowded_run, make_run
from tests.report.verdicts import VERDICTS

GREEN = "\x1b[1;32m"
MARKS = {
    "circle:not(.best, .badge)": ".k-estimate",
    ".best": ".k-best",
    ".baseline": ".k-baseline",
    ".plot .bounds": ".k-range",
    ".plot .bar, .histogram .bar": ".k-bar",
    ".bins": ".k-bins",
    ".p95": ".k-p95",
}


def test_every_count_beside_a_percentage_divides_to_it(visit):
    page = visit(VERDICTS["INCONCLUSIVE"]())
    cells = [
        re.match(r"\s*([\d.]+)%.*?(\d+) of (\d+)\b(?! categ)", text, re.DOTALL)
        for text in page.locator("td").all_text_contents()
    ]
    counts = [cell.groups() for cell in cells if cell]
    assert len(counts) > 20
    for shown, hits, rows in counts:
        assert float(shown) == pytest.approx(100 * int(hits) / int(rows), abs=0.0051)


def test_a_weighted_score_says_so_and_one_that_is_a_plain_count_keeps_it():
    """Right in 12 of 12 and 4 of 8: 16 of 20 at shares of 3 to 2, and 87.5% at 3 to 1."""
    plain, weighted = (
        make_run(categories={"written": (3, 12), "phone": (share, 8)}, right={"a": (12, 4)}) for share in (2, 1)
    )
    assert not lacking(plain, "16 of 20", forms=["html", "markdown"])
    assert not lacking(weighted, "87.50%", "20 rows, weighted", "counts each category by its share")
    assert not any("16 of 20" in words for words in documents(weighted).values())


def test_a_check_that_neither_passes_nor_fails_is_called_undecided_and_explained():
    run = VERDICTS["INCONCLUSIVE"]()
    assert not lacking(run, "UNDECIDED", "Undecided: the evidence is not enough to pass or fail it.")
    assert not any(re.search(r"\bopen\b", words, re.IGNORECASE) for words in documents(run).values())


def test_every_mark_in_a_chart_is_in_a_legend_above_it(visit):
    page = visit(crowded_run(lost=2))
    charts = page.locator(":is(.block, details):has(svg)")
    seen = set()
    for chart in charts.evaluate_all(
        """(charts, marks) => charts.map(chart => ({
            first: chart.querySelector('.key, svg').className,
            drawn: Object.keys(marks).filter(mark => chart.querySelector(mark)),
            named: Object.keys(marks).filter(mark => chart.querySelector(marks[mark])),
        }))""",
        MARKS,
    ):
        assert chart["first"] == "note key"
        assert set(chart["drawn"]) <= set(chart["named"])
        seen.update(chart["drawn"])
    assert seen == set(MARKS)


def test_a_go_that_is_not_final_is_neither_the_largest_word_nor_green(visit):
    def colours(run):
        page = visit(run)
        words = page.locator("h1 .verdict, .standings li:first-child .verdict, .scatter li:first-child .verdict")
        return words.all_inner_texts(), set(words.evaluate_all("all => all.map(e => getComputedStyle(e).color)"))

    final, waiting = VERDICTS["final GO"](), VERDICTS["GO not final"]()
    (final_words, green), (words, other) = colours(final), colours(waiting)
    assert final_words == ["GO"] * 3
    assert words == ["NOT FINAL", "GO so far", "GO (not final)"]
    assert not green & other
    assert GREEN in printed(findings_of(final), print_verdict, colour=True)
    assert GREEN not in printed(findings_of(waiting), print_verdict, colour=True)


def test_a_no_go_says_what_could_still_pass_and_gives_no_date_to_wait_for():
    run = make_run(categories={"all": (1, 20)}, right={"a": (5,)}, holdout_rows=20)
    assert not lacking(run, "Is it final? Yes, for what was tested. A better prompt or another model may still pass.")
    assert not any("30 days" in words for words in documents(run).values())


def test_a_candidate_that_was_never_called_is_not_said_to_have_reused_evidence(project, aws):
    aws.script = script()
    project.rows(history(written=128))
    project.sign(
        sample={"size": 128, "allocation": "waves"},
        candidates={
            name: {"model": "amazon.nova-lite-v1:0", "usd_per_million": {"input": usd, "output": usd}}
            for name, usd in (("cheap", 1), ("dear", 9))
        },
        criterion=criterion({"metric": "match", "at_least": 0.7}, rule="confidence"),
    )
    project.run()
    project.run("--if-changed")
    flag = re.search("EVIDENCE REUSED.*", project.cli("report", "--format", "markdown").out)[0]
    assert "cheap (harness" in flag
    assert "dear" not in flag
