"""What a notebook gets back: exported types, short reprs, displays and frames."""

import inspect
import re
import subprocess
import sys
from annotationlib import Format
from dataclasses import replace

import pytest

import orchestrator
from orchestrator import Evaluation, InputError, Result
from orchestrator.report.results.flat_rows import evidence_rows
from orchestrator.report.wording.worded_findings import findings_of
from tests.project import RIGHT, WRONG, history
from tests.report.runs import sized_run

MARKUP = "<img src=x>$1$"


@pytest.fixture
def evaluation(project):
    """`written` is 14 right of 14, and `phone` 0 of 6. Every text of the user's holds markup."""
    rows = history(written=14, phone=6)
    project.rows([row | {"text": row["text"] + MARKUP, "category": row["category"] + MARKUP} for row in rows])
    answer = lambda case: WRONG.replace("PUMP-9", MARKUP) if "phone" in case.text else RIGHT  # noqa: E731
    settings = {key: project.settings[key] for key in ("history", "sample", "criterion")}
    settings |= {"name": MARKUP, "prompt": {"answer_field": "parts"}, "candidates": {MARKUP: {"function": answer}}}
    evaluation = Evaluation(settings)
    evaluation.sign(by=MARKUP)
    evaluation.run()
    return evaluation


def test_every_type_in_a_signature_of_the_api_is_exported():
    methods = [method for name, method in inspect.getmembers(Evaluation, inspect.isfunction) if name[0] != "_"]
    written = " ".join(str(inspect.signature(method, annotation_format=Format.STRING)) for method in methods)
    standard = {"None", "True", "False", "Callable", "Iterator", "Mapping", "Sequence", "Path", "Session", "Any"}
    assert set(re.findall(r"\b[A-Z][a-z]\w+", written)) - standard <= set(orchestrator.__all__)
    assert all(getattr(orchestrator, name) for name in orchestrator.__all__)


def test_importing_the_package_loads_none_of_them():
    loaded = "import sys, orchestrator; print(sorted({'boto3', 'numpy', 'orchestrator.api'} & {*sys.modules}))"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True).strip() == "[]"


def test_reprs_are_short_whatever_the_size_of_the_run(tmp_path):
    findings = findings_of(sized_run(200))
    result = Result(folder=tmp_path, verdict=findings.verdict, findings=findings)
    assert f"verdict={findings.verdict.verdict!r}" in repr(result)
    for value in (result, result.rows(), findings, findings.verdict, findings.run, findings.run.sample):
        assert len(repr(value)) < 700


def test_users_text_stays_text_in_every_display(evaluation):
    result = evaluation.result()
    for shown in (result, result.verdict, result.rows(), result.checks(), evaluation.mistakes(), evaluation.try_rows()):
        html = shown._repr_html_()
        assert "&lt;img src=x&gt;" in html
        assert "<img" not in html
        assert "mathjax_ignore" in html


def test_rows_load_into_pandas_and_polars_and_their_weights_give_the_estimate(evaluation):
    result = evaluation.result()
    for frame in (result.rows().to_pandas(), result.rows().to_polars()):
        assert len(frame) == 20
        assert (frame["weight"] * frame["match"]).sum() == pytest.approx(14 / 20)
        assert str(frame["input_tokens"].dtype) == "Int64"
    assert result.rows().to_polars()["input_tokens"].null_count() == 20
    assert result.rows().to_polars()["truth"][0].to_list() == ["SEAL-1"]
    assert result.checks().to_pandas()["outcome"].value_counts().to_dict() == {"fail": 2, "pass": 1}
    assert set(result.scores().to_polars().filter(metric="match")["estimate"]) == {0, 0.7, 1}


def test_rows_need_neither_library(evaluation, monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    rows = evaluation.result().rows()
    assert sum(row.scores["match"] for row in rows) == 14
    with pytest.raises(InputError, match="pip install polars"):
        rows.to_polars()


def test_the_weights_of_a_source_that_was_asked_about_some_rows_still_sum_to_one():
    run = sized_run(200)
    some = replace(run.evidence[0], scope=frozenset(row.id for row in run.sample.rows[::2]))
    assert sum(row.weight for row in evidence_rows(run, some)) == pytest.approx(1)
