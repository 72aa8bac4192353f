"""The files: what each holds, and that users' text stays text in all of them."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.records.readings import Reading
from orchestrator.report.axis import Axis
from orchestrator.report.formats.forms import Form, render
from orchestrator.report.formats.markdown import escape
from orchestrator.report.wording.worded_findings import findings_of
from tests.project import JUDGED, history
from tests.report.reading import HOSTILE, Page, from_markdown, junit, lacking, sheet, squeezed
from tests.report.runs import CHECKS, make_run

SMALL = {"categories": {"written": (3, 6), "phone": (1, 4)}, "right": {"larger": (5, 2)}}


def hostile_run(text=HOSTILE):
    return make_run(categories={text: (1, 4)}, right={text: (2,)}, mark=text, baseline=True, name=text)


def test_markup_in_names_reads_as_itself_in_every_form():
    assert not lacking(hostile_run(), f'The candidate "{HOSTILE}" does not meet', f"match in {HOSTILE}")


def test_markup_adds_no_element_to_the_page_or_the_markdown():
    hostile, plain = findings_of(hostile_run()), findings_of(hostile_run("plain"))
    for form, read in (("html", Page), ("html-no-text", Page), ("markdown", from_markdown)):
        assert read(render(hostile, form)).tags == read(render(plain, form)).tags


@given(st.text(st.sampled_from(list("ab1 \n_*`[]()<>&;!#|~\\-+=.:/")), min_size=1, max_size=12))
def test_any_text_survives_markdown_in_a_list_and_in_a_table(text):
    page = from_markdown(f"- {escape(text)}\n\n| h |\n| --- |\n| {escape(text)} |\n")
    assert page.tags == ["ul", "li", "table", "thead", "tr", "th", "tbody", "tr", "td"]
    assert page.words == squeezed(f"{text} h {text}")


@pytest.mark.parametrize("form", get_args(Form))
def test_control_characters_are_spelled_out_in_every_file(form):
    written = render(findings_of(hostile_run("a\x1b[2J\x00\x07\u202eb")), form)
    assert not re.search("[\x1b\x00\x07\u202e]", written)
    assert "x1b" in written


def test_the_page_without_texts_holds_no_row_truth_answer_explanation_or_prompt():
    before = make_run(**SMALL, mark="SECRET", template="SECRET before {{ text }}", run="run-1")
    prompt = {"user": "user.j2", "answer_field": "items", "max_tokens": 50, "stop_sequences": ["SECRET"]}
    run = make_run(
        **SMALL,
        mark="SECRET",
        template="SECRET now {{ text }}",
        settings={"prompt": prompt},
        baseline=True,
        lost=1,
        failures={"refused": "ValidationException: cannot read 'SECRET'"},
        reference=before,
    )
    findings = findings_of(run)
    assert "SECRET" in render(findings, "html")
    page = render(findings, "html-no-text")
    assert not re.search("SECRET|Callout|SEAL|Weighed|<script", page)
    assert "The prompt has changed." in page


@pytest.mark.parametrize("form", ["html", "html-no-text"])
def test_the_page_forbids_every_request(form):
    page = render(findings_of(make_run(**SMALL)), form)
    policy = re.search(r'http-equiv="Content-Security-Policy" content="([^"]*)"', page)[1].replace("&#39;", "'")
    directives = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert directives["default-src"] == directives["base-uri"] == directives["form-action"] == "'none'"
    assert all(re.fullmatch(r"'none'|'sha256-[\w+/=]+'", sources) for sources in directives.values())
    assert not re.search(r'src=|href="[^#]|url\(', page)


def test_the_csv_has_a_line_for_each_row_and_source_and_its_weights_give_the_scores():
    lines = sheet(make_run())
    assert len(lines) == 320 * 2 * 3
    larger = [line for line in lines if (line["candidate"], line["source"]) == ("larger", "harness")]
    assert sum(float(line["weight"]) * float(line["match"]) for line in larger) == pytest.approx(0.914216, abs=1e-6)
    assert {(line["input_tokens"], line["output_tokens"]) for line in larger} == {("1850", "240")}


def test_the_csv_puts_a_score_only_on_the_line_of_its_own_answer():
    lines = sheet(make_run(**SMALL))
    assert {line["source"] for line in lines if line["judge.Correctness"]} == {"judge"}
    assert {line["source"] for line in lines if line["judge.Correctness note"]} == {"judge"}
    assert {line["source"] for line in lines if line["latency_seconds"]} == {"harness"}


def test_the_csv_leaves_an_unscored_value_blank_and_gives_the_reason():
    first = sheet(make_run(**SMALL, lost=1, sandbox=True))[0]
    assert first["match"] == ""
    assert first["match note"] == "throttled"
    assert first["sandbox"] == "SANDBOX"


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1"])
def test_a_formula_in_the_csv_is_marked_as_text(formula):
    run = make_run(categories={formula: (1, 2)}, right={formula: (1,)})
    rows = tuple(replace(row, text=formula) for row in run.sample.rows)
    first = sheet(replace(run, sample=replace(run.sample, rows=rows)))[0]
    assert [first[column] for column in ("text", "category", "candidate")] == [f"'{formula}"] * 3


def test_junit_has_a_case_for_each_check_and_fails_only_the_phone_floor():
    root = junit(make_run())
    assert root.get("tests") == "20"
    assert root.get("failures") == "1"
    assert root.get("errors") == "0"
    (failed,) = [case for case in root.iter("testcase") if case.find("failure") is not None]
    assert failed.get("classname") == "callout-parts.cheaper"
    assert failed.get("name") == "match in phone transcript"


def test_junit_never_shows_an_open_check_or_a_refused_candidate_as_a_pass():
    criterion = {"rule": "confidence", "checks": CHECKS[:1]}
    right = {"larger": (6, 4)}
    root = junit(make_run(**SMALL | {"right": right}, settings={"criterion": criterion}, failures={"refused": "No."}))
    assert [failure.get("type") for failure in root.iter("failure")] == ["open"] * 3
    assert [error.get("message") for error in root.iter("error")] == ["No."]


def test_junit_skips_an_exploratory_run_and_keeps_hostile_names_whole():
    assert junit(make_run(**SMALL, explore=True, sandbox=True)).get("skipped") == "1"
    assert f"match in {HOSTILE}" in [case.get("name") for case in junit(hostile_run()).iter("testcase")]


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 7)), min_size=1, max_size=5))
def test_an_axis_holds_its_values_in_order(values):
    axis = Axis.spanning(values)
    positions = [axis.plot(Reading(estimate=value, rows=1)).estimate for value in sorted(values)]
    assert axis.start - axis.step / 1e6 <= min(values) <= max(values) <= axis.end + axis.step / 1e6
    assert positions == sorted(positions)
    assert 2 <= len(axis.ticks(str)) <= 8


def test_naming_the_forms_loads_no_heavy_library():
    program = "import sys, orchestrator.report.formats.forms; print([*{'numpy', 'jinja2'} & {*sys.modules}])"
    assert subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").strip() == "[]"


def test_the_command_rebuilds_the_same_scorecard_from_the_folder_of_a_run(aws, project):
    project.rows(history(written=4, phone=4))
    project.sign(sample__size=8, jobs=JUDGED)
    folder = project.folder(project.run())
    written = (folder / "scorecard.html").read_text()
    assert project.cli("report", folder, "--format", "html", "-o", "again.html").code == 0
    assert (project.root / "again.html").read_text() == written
    rows = json.loads(re.search(r'id="data-run">(.*?)</script>', written)[1])
    assert "<phone 3>" in rows["texts"]
    assert "SANDBOX" in Page(written).words
