"""The manual's references are the code's, its examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


@pytest.fixture
def starter(project, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    return project


def test_the_generated_references_are_up_to_date():
    generated = runpy.run_path(str(ROOT / "scripts/make_docs.py"))["generated"]()

    assert [page.name for page, text in generated.items() if page.read_text() != text] == []


def test_the_whole_evaluation_runs_as_written(starter):
    for line in example("commands.md", "sh").splitlines():
        done = starter.cli(*shlex.split(line, comments=True)[1:])
        assert done.code == (6 if "exits 6" in line else 0), f"{line}\n{done.err}"

    assert "reusing the evidence" in starter.cli("run", "--sandbox", "--if-changed").err
    assert "<testsuite" in Path("checks.xml").read_text()


def test_the_python_example_prints_the_floor_that_the_cheaper_model_fails(starter, capsys):
    starter.cli("init")
    exec(example("python-api.md", "python"), {})

    verdict, *failed = capsys.readouterr().out.splitlines()
    assert verdict.startswith("GO larger ")
    assert [line.split()[:3] for line in failed] == [["cheaper", "match", "phone"]]


def test_the_smallest_configuration_reaches_a_verdict(starter):
    starter.cli("init")
    Path("evaluation.yaml").write_text(example("configuration.md", "yaml"))

    assert starter.cli("sign", "--by", "Service manager").code == 0
    assert starter.run("--sandbox").json["verdict"] in ("GO", "NO-GO")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, anchor
