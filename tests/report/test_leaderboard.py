import csv
import io
import itertools
import math
import random
import re
from xml.etree import ElementTree

import pytest
from rich.console import Console

from orchestrator import Evaluation
from orchestrator.report.formats.forms import render
from orchestrator.report.formats.terminal import print_scorecard
from orchestrator.report.run_report import Report
from orchestrator.report.sections.cost_chart import BADGE, badges, quality_against_cost
from orchestrator.report.sections.leaderboard import leaderboard
from orchestrator.report.wording.worded_findings import findings_of
from orchestrator.sandbox import Reply
from tests.project import WRONG, criterion, history, script
from tests.report.runs import make_run

CATEGORIES = {"written": (80, 100), "phone": (20, 50)}
RIGHT = {f"m{n:02}": [64 + 3 * n, 27 + 2 * n] for n in range(12)}
CRITERION = {"rule": "estimate", "checks": [{"metric": "match", "at_least": 0.8, "each_category_at_least": 0.7}]}


def field(**options):
    """m09 is the cheapest with a confirmed GO. m00 has no price, and the odd ones have another temperature."""
    candidates = {
        name: {"model": f"amazon.{name}"}
        | ({"usd_per_million": {"input": 0.03 * 1.6**n, "output": 0}} if n else {})
        | ({"prompt": {"temperature": 0.5}} if n % 2 else {})
        for n, name in enumerate([*RIGHT, *options.get("failures", ())])
    }
    settings = {"candidates": candidates, "criterion": CRITERION | {"choose": "cheapest"}}
    return findings_of(make_run(categories=CATEGORIES, right=RIGHT, settings=settings, **options))


@pytest.fixture(scope="module")
def dozen():
    return field(failures={"refused": "AccessDeniedException"})


def lines_of(findings):
    table = leaderboard(Report(findings))
    return [dict(zip(table.columns, (cell.text for cell in row), strict=True)) for row in table.rows]


def test_the_recommended_candidate_leads_and_the_rest_follow_by_verdict_and_score(dozen):
    lines = lines_of(dozen)
    assert [line["Candidate"] for line in lines[:4]] == [
        "1. m09",
        "2. m11",
        "3. m10",
        "4. m08",
    ]
    assert lines[3]["Verdict"].startswith("GO (with doubts")
    line = next(line for line in lines if line["Candidate"].endswith("m05"))
    assert line["Verdict"] == "NO-GO"
    assert line["match"].startswith("78.00% (")
    assert line["Weakest category"] == "phone 74.00%"
    assert line["Rows"] == "150"


def test_an_unknown_cost_and_a_candidate_without_rows_are_shown_as_such(dozen):
    unpriced, refused = lines_of(dozen)[-2:]
    assert unpriced["USD a call"] == "unknown"
    assert refused["Verdict"] == "NOT-EVALUATED"
    assert refused["match"] == "-"
    assert refused["Rows"] == "0"
    assert "m00 and refused" in quality_against_cost(Report(dozen).scores).note


def test_each_candidate_is_compared_only_with_the_leader(dozen):
    assert {difference.other for difference in dozen.differences} == {"m09"}
    assert len({difference.candidate for difference in dozen.differences}) == 11
    assert sum("more than one thing" in note for note in dozen.notes) == 1


@pytest.mark.parametrize("form", ["html", "html-no-text", "markdown"])
def test_a_document_has_the_leaderboard(dozen, form):
    assert re.search(r"12\\?\. m00", render(dozen, form))


def test_markdown_tells_only_the_leader_and_the_refused_in_full(dozen):
    told = [line.split(":")[0] for line in render(dozen, "markdown").splitlines() if line.startswith("- **")]
    assert told == ["- **m09", "- **refused"]


def test_the_terminal_has_the_leaderboard_within_its_width(dozen):
    print_scorecard(dozen, Console(file=(screen := io.StringIO()), width=80))
    assert "12. m00" in screen.getvalue()
    assert max(map(len, screen.getvalue().splitlines())) <= 80


def test_junit_and_csv_carry_the_rank(dozen):
    suite = next(s for s in ElementTree.fromstring(render(dozen, "junit")) if s.get("name").endswith("m11"))
    assert suite.find(".//property[@name='rank']").get("value") == "2"
    rows = csv.DictReader(io.StringIO(render(dozen, "csv")))
    assert {row["candidate_rank"] for row in rows if row["candidate"] == "m11"} == {"2"}


def test_three_candidates_need_no_leaderboard():
    run = make_run(categories=CATEGORIES, right=dict(itertools.islice(RIGHT.items(), 3)))
    assert "Leaderboard" not in render(findings_of(run), "markdown")


@pytest.mark.parametrize("spread", [0, 5, 100])
def test_no_badge_covers_another_however_close_the_candidates(spread):
    noise = random.Random(spread)
    placed = badges([(noise.uniform(0, spread), 100 - noise.uniform(0, spread)) for _ in range(12)])
    assert min(itertools.starmap(math.dist, itertools.combinations(placed, 2))) >= BADGE


def test_a_sweep_races_by_list_price_and_ranks_those_never_called_last(project, aws):
    models = ["us.amazon.nova-pro-v1:0", "us.amazon.nova-micro-v1:0", "us.amazon.nova-lite-v1:0"]
    aws.provision("us-east-1", "us-evaluations")
    aws.script = script(Reply(model="nova-micro", text=WRONG))
    project.rows(history(written=128))
    project.sign(
        aws__region="us-east-1",
        aws__bucket="us-evaluations",
        sample={"size": 128, "allocation": "waves"},
        candidates={"sweep": {"model": [*models, "us.anthropic.claude-sonnet-4-6"]}},
        criterion=criterion({"metric": "match", "at_least": 0.7}, rule="confidence"),
    )
    project.run()
    lines = lines_of(Evaluation("evaluation.yaml").findings())
    assert [line["Candidate"] for line in lines[:2]] == ["1. sweep-nova-lite-us", "2. sweep-nova-micro-us"]
    assert [line["Verdict"] for line in lines] == ["GO", "NO-GO", "NOT-NEEDED", "NOT-NEEDED"]
    assert lines[-1]["Rows"] == "0"
    for form in ("text", "html", "markdown"):
        assert "list prices from genai-prices" in " ".join(project.cli("report", "--format", form).out.split())
