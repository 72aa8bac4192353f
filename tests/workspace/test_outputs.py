"""No command overwrites an input or a stored run."""

import pytest

from tests.project import JUDGED, history, script


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def run(project, aws):
    aws.script = script()
    project.write("parts.csv", "code\nSEAL-1\n")
    project.sign(jobs=JUDGED, prompt__catalogue={"path": ".\\parts.csv"})
    return project.folder(project.run())


def test_no_input_or_stored_file_is_written_over(project, run):
    project.write("other.yaml", "history: {path: theirs.csv}\ncandidates: {app: {function: 'app.py:answer'}}")
    project.write("theirs.csv", "id,text\n")
    project.write("app.py", "")
    (project.root / "soft.csv").symlink_to("history.csv")
    (project.root / "hard.csv").hardlink_to(project.root / "history.csv")
    project.cli("review", "export")
    before = contents(project.root)
    inputs = ["history.csv", "evaluation.yaml", "user.j2", "judge.yaml", "parts.csv", "theirs.csv", "app.py"]
    other_names = ["soft.csv", "hard.csv", "runs/../history.csv", "nowhere/../history.csv", project.root / "user.j2"]
    stored = [run / "verdict.json", run / "reviews/new.json", "samples/trial/sample.json", "signatures/trial/new.csv"]

    for path in (*inputs, *other_names, *stored, "review.csv"):
        refused = project.cli("report", "--format", "csv", "-o", path)
        assert refused.code == 2, path
        assert "Name another file" in refused.err, path
    assert contents(project.root) == before


def test_inputs_are_safe_from_another_folder_and_under_a_broken_configuration(project, run, monkeypatch):
    project.write("evaluation.yaml", "history:\n  path: history.csv\n candidates: [")
    (elsewhere := project.root / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    refused = project.cli("report", run, "--format", "csv", "-o", "../history.csv")

    assert refused.code == 2
    assert "is an input of evaluation.yaml" in refused.err


def test_a_report_replaces_an_earlier_one(project, run):
    for _ in range(2):
        assert project.cli("report", "--format", "csv", "-o", "out/scores.csv").code == 0
    assert "SEAL-1" in (project.root / "out/scores.csv").read_text()


def test_a_report_is_not_written_as_text_under_a_workbooks_name(project, run):
    refused = project.cli("report", "--format", "csv", "-o", "scores.xlsx")

    assert refused.code == 2
    assert not (project.root / "scores.xlsx").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [("notes/3.md", "what the customer wrote"), ("weeks.csv", "week,Arm,cases\n1,pilot,20\n"), ("helper.py", "A = 1")],
)
def test_a_report_replaces_no_input_that_the_configuration_leaves_unnamed(project, run, name, content):
    (project.root / "notes").mkdir()
    project.write(name, content)
    project.rows([row | {"note": f"notes/{n}.md"} for n, row in enumerate(history(written=20))])
    project.configure(history__columns__documents="note")

    assert project.cli("report", "--format", "markdown", "-o", name).code == 2
    assert (project.root / name).read_text() == content


def test_git_leaves_out_the_reports_that_hold_rows(project, run):
    for form in ("csv", "html", "html-no-text", "junit"):
        assert project.cli("report", "--format", form, "-o", f"out/report.{form}").code == 0
    patterns = [line for line in (project.root / "out/.gitignore").read_text().splitlines() if line.startswith("/")]
    assert patterns == ["/report.csv", "/report.html"]
