"""The scorecard and the comparison in a terminal."""

import re
import shlex
from dataclasses import replace

import pytest
from rich.cells import cell_len

from orchestrator.report.formats.terminal import print_comparison, print_verdict
from orchestrator.report.wording.worded_findings import findings_of
from tests.project import script
from tests.report.reading import printed, squeezed
from tests.report.runs import crowded_run, make_run
from tests.report.verdicts import VERDICTS

SMALL = {"categories": {"written": (3, 12), "phone": (1, 8)}, "right": {"larger": (12, 8)}}


@pytest.fixture(scope="module")
def crowded():
    return findings_of(crowded_run())


def test_the_default_scorecard_is_short_and_ends_with_the_verdict():
    lines = printed(findings_of(make_run(sandbox=True))).splitlines()
    assert len(lines) <= 80
    assert lines[-1].startswith("SANDBOX GO (final)")
    assert re.search(r"phone transcript +9\.0% +28 +85\.71% pass +71\.43% FAIL", "\n".join(lines))


@pytest.mark.parametrize(
    ("kind", "opening", "command"),
    [
        ("final GO", "GO (final):", "accept run-2 --by NAME"),
        ("GO not final", "GO (not final):", "run --holdout --candidate larger"),
        ("NO-GO", "NO-GO:", "mistakes run-2"),
        ("INCONCLUSIVE", "INCONCLUSIVE:", "plan"),
    ],
)
def test_after_a_run_the_verdict_its_reason_and_the_next_command_fit_one_screen(kind, opening, command):
    shown = printed(findings_of(VERDICTS[kind]()), print_verdict)
    lines = shown.splitlines()
    assert len(lines) <= 20
    assert lines[0].startswith(opening)
    assert ("this category must itself be" if kind == "NO-GO" else "the bar is") + " at least" in squeezed(shown)
    assert lines[-1] == f"  bedrock-eval {command}"


def test_flags_that_would_overflow_the_screen_are_only_named():
    categories = {f"{word} " * 60: (1, 4) for word in ("first", "second", "third")}
    moved = dict(zip(categories, (0.8, 0.1, 0.1), strict=True))
    run = make_run(categories=categories, right={"only": (4, 4, 4)}, traffic_now=moved, sandbox=True)
    shown = printed(findings_of(run), print_verdict)
    assert len(shown.splitlines()) <= 20
    assert "Read in the report: SANDBOX, TRAFFIC HAS MOVED" in shown


def test_the_command_that_a_run_suggests_can_be_pasted(project, aws):
    aws.script = script()
    project.sign()
    (project.root / "evaluation.yaml").rename(project.root / "my trial.yaml")
    lines = project.cli("run", "--config", "my trial.yaml").out.splitlines()
    assert len(lines) < 24
    _, *arguments = shlex.split(next(line for line in lines if line.startswith("  bedrock-eval")))
    assert "NAME accepted larger" in project.cli(*arguments).out


def test_an_only_category_is_not_a_twin_of_all_traffic_and_its_floor_still_shows():
    criterion = {"rule": "estimate", "checks": [{"metric": "match", "at_least": 0.5, "each_category_at_least": 0.9}]}
    run = make_run(categories={"all": (1, 10)}, right={"a": (8,), "b": (9,)}, settings={"criterion": criterion})
    shown = printed(findings_of(run), width=200, full=True)
    assert not re.search("^all ", shown, re.MULTILINE)
    assert re.search(r"^All traffic +100\.0% +10 +80\.00% FAIL", shown, re.MULTILINE)


def test_a_count_of_failing_categories_does_not_read_as_a_count_within_one():
    run = make_run(categories={"written": (1, 10), "pooled": (1, 10)}, right={"only": (5, 2)})
    assert "in pooled; 2 of 2 categories fail" in printed(findings_of(run), width=200, full=True)


def test_five_candidates_and_fourteen_categories_share_one_table_at_eighty_columns(crowded):
    shown = printed(crowded)
    for category in crowded.run.sample.shares:
        assert re.search(rf"^{category} .*( +\d+\.\d\d% [+X]){{5}}$", shown, re.MULTILINE)
    assert "+ pass, X fail, ? undecided." in shown


@pytest.mark.parametrize(("width", "full"), [(40, False), (80, False), (80, True)])
def test_no_line_is_too_long_or_ends_in_a_space_and_no_figure_is_cut(crowded, width, full):
    shown = printed(crowded, width=width, full=full)
    assert max(map(cell_len, shown.splitlines())) <= width
    assert " \n" not in shown
    estimates = [s.estimate for s in crowded.summaries if (s.metric, s.source) == ("match", "harness")]
    assert [estimate for estimate in estimates if f"{estimate:.2%}" not in shown] == []


def test_only_a_terminal_gets_colour():
    findings = findings_of(make_run(**SMALL))
    coloured, plain = printed(findings, colour=True), printed(findings)
    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_an_ascii_console_gets_other_letters_spelled_out():
    findings = findings_of(make_run(categories={"泵 café": (1, 4)}, right={"größer": (4,)}))
    assert r"\u6cf5 caf\xe9" in printed(findings, encoding="ascii", full=True)
    assert "泵 café" in printed(findings)


def test_control_characters_and_line_breaks_in_users_text_never_reach_the_terminal():
    name = "a\x1b]0;title\x07\r\x9b2J\nGO"
    before = make_run(categories={name: (1, 4)}, right={name: (4,)}, run="run-1")
    findings = findings_of(make_run(categories={name: (1, 4)}, right={name: (1,)}, template=name, reference=before))
    for shown in (printed(findings, width=300, full=True), printed(findings, print_comparison, width=300)):
        assert r"a\x1b]0;title\x07\r\x9b2J GO" in shown
        assert not re.search("[\x1b\x07\r\x9b]", shown)


def test_the_comparison_has_the_diff_the_change_the_rows_and_the_cause():
    before = make_run(**SMALL, run="run-1")
    run = make_run(**SMALL | {"right": {"larger": (12, 6)}}, template="Explain: {{ text }}", reference=before)
    longer = tuple(
        replace(attempt, elapsed=attempt.elapsed * 2, usage=replace(attempt.usage, output=480))
        for attempt in run.attempts["larger"]
    )
    shown = printed(findings_of(replace(run, attempts={"larger": longer})), print_comparison)
    assert "-Name the items in: {{ text }}\n+Explain: {{ text }}" in shown
    assert re.search(r"phone +-25\.00 pts +-\d+\.\d\d pts to \S+ pts +0 +2\n", shown)
    assert "Worse on match in phone: R00018 and R00019." in shown
    assert "Slower, through longer answers." in shown
    assert "output tokens, mean 240 480 +100.0%" in squeezed(shown)


def test_runs_on_different_samples_are_not_shown_as_paired():
    run = make_run(**SMALL, reference=make_run(**SMALL, run="run-1", sample_hash="another"))
    shown = squeezed(printed(findings_of(run), print_comparison))
    assert "not compared row by row: run run-1 was on a different sample" in shown
    assert "change in match, on different rows" in shown
    assert "Rows worse" not in shown


def test_a_first_run_has_nothing_to_be_compared_with():
    assert "no earlier run" in printed(findings_of(make_run(**SMALL)), print_comparison)
