"""The manual's references are the code's, its examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from orchestrator.sandbox import Reply
from tests.project import WRONG, history, script

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


@pytest.fixture
def empty(project, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    return project


def test_the_generated_references_are_up_to_date():
    generated = runpy.run_path(str(ROOT / "scripts/make_docs.py"))["generated"]()

    assert [page.name for page, text in generated.items() if page.read_text() != text] == []


def test_the_tutorial_and_the_readme_show_what_the_commands_print(empty):
    refreshed = runpy.run_path(str(ROOT / "scripts/make_tutorial.py"))["refreshed"]()

    for page, text in refreshed.items():
        assert page.read_text() == text, "run scripts/make_tutorial.py"
        assert "--holdout\nSANDBOX GO (final)" in text


def test_the_readme_starts_with_commands_that_the_tutorial_runs():
    commands = [shlex.join(shlex.split(line, comments=True)) for line in example("../README.md", "sh").splitlines()]
    tutorial = re.findall(r"^\$ (.*)", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)

    for command in commands:
        assert any(shlex.join(shlex.split(step)).startswith(command) for step in tutorial), command


def test_the_search_for_the_cheapest_model_stops_at_the_first_that_passes(project, aws):
    aws.script = script(Reply(model="nova-micro", text=WRONG))
    project.rows(history(written=300))
    settings = YAML(typ="safe").load(example("cheapest-model.md", "yaml"))
    project.sign(**settings, sample__size=120, sample__holdout=None, aws__region="us-east-1")

    verdicts = {name: candidate["verdict"] for name, candidate in project.run().json["candidates"].items()}
    assert verdicts == {"sweep-nova-micro": "NO-GO", "sweep-nova-lite": "GO", "sweep-nova-pro": "NOT-NEEDED"}


def test_the_smallest_configuration_and_the_python_example_reach_a_verdict(empty, capsys):
    shutil.copy(ROOT / "docs/tickets.csv", ".")
    empty.cli("init", "--history", "tickets.csv", "--text", "message", "--truth", "team", "--category", "channel")
    Path("evaluation.yaml").write_text(example("configuration.md", "yaml"))

    exec(example("python-api.md", "python"), {})

    verdict, recommended, scorecard = capsys.readouterr().out.split()
    assert verdict == "GO"
    assert recommended == "nova"
    assert Path(scorecard).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, anchor
