"""`init`: asking, writing, writing again, and what reaches git."""

import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from orchestrator import Evaluation, InputError
from orchestrator.cli import app
from tests.project import REGION, script
from tests.scaffold.exports import LABELS, TEXTS, column, export, fitted, init, job_lines, refusal, sampled

TICKETS = {
    "Ticket No": column(lambda n: f"T{n}"),
    "Description": TEXTS,
    "Channel": column(lambda n: ["web", "phone"][n % 2]),
    "Parts Used": column(lambda n: ["SEAL", "SEAL|HOSE"][n % 3 == 0]),
}
IN_DOUBT = {"text": TEXTS, "status": column(lambda n: "abc"[n % 3]), "fault": ["", "", "", *LABELS[3:]]}


def test_four_commands_lead_from_a_history_to_running_jobs(empty, aws):
    aws.script = script(job_seconds=600)
    history = fitted(empty, export(**TICKETS)).history
    columns = history.columns
    assert [columns.id, columns.text, columns.category, columns.truth] == list(TICKETS)
    assert history.list_separator == "|"
    assert empty.cli("setup", "--yes").code == 0
    assert empty.cli("sign", "--by", "Service manager").code == 0
    outcome = empty.run("--detach", "--all-rows")
    assert outcome.code == 5, outcome.err
    assert {request.status for request in aws.calls("CreateEvaluationJob")} == {202}
    assert "# CHECK: the right answer." in (empty.root / "evaluation.yaml").read_text()


def test_on_a_terminal_it_asks_until_it_has_an_answer(empty, monkeypatch):
    monkeypatch.setattr("orchestrator.cli.commands.starting._on_a_terminal", lambda: True)
    result = CliRunner().invoke(app, ["init", "--history", export(**IN_DOUBT)], input="\n9\n2\nempty_list\n")
    assert result.exit_code == 0, result.output
    assert '2. fault: 5 values, 5% blank, such as "Switch"' in result.stderr
    history = Evaluation().workspace().config.settings.history
    assert history.columns.truth == "fault"
    assert history.blank_truth == "empty_list"


def test_a_program_passes_options_or_answers_the_questions(empty):
    history = export(**IN_DOUBT)
    with pytest.raises(InputError, match="--truth COLUMN"):
        Evaluation.init("trial", history=history)
    with pytest.raises(InputError, match="not one of"):
        Evaluation.init("trial", history=history, ask=lambda question: "yes")
    with pytest.raises(InputError, match="blank_truth"):
        Evaluation.init("trial", history=history, truth="fault", blank_truth="drop")
    written = Evaluation.init("trial", history=history, truth="fault", ask=lambda question: "unlabelled")
    assert len(Evaluation(written.config).sample().working.rows) == 57


def test_its_advice_to_run_it_again_works(empty):
    fitted(empty, export(**TICKETS))
    sampled()
    assert fitted(empty, "a.csv", "--truth", "Channel").history.columns.truth == "Channel"
    assert "- phone\n- web\n" in job_lines()[0]["prompt"]
    assert not list(empty.root.rglob("*.bak"))


@pytest.mark.parametrize("name", ["evaluation.yaml", "templates/system.j2"])
def test_an_edited_file_is_never_lost(empty, name):
    fitted(empty, export(**TICKETS))
    Path(name).write_text(edited := Path(name).read_text() + "# Mine.\n")
    outcome = init(empty, "a.csv", "--truth", "Channel")
    assert outcome.code == 2
    assert f"would overwrite {name}" in outcome.err
    assert Path(name).read_text() == edited
    assert fitted(empty, "a.csv", "--truth", "Channel", "--replace").history.columns.truth == "Channel"
    assert Path(f"{name}.1.bak").read_text() == edited


def test_a_history_of_ones_own_can_follow_the_starter(empty):
    empty.cli("init")
    assert fitted(empty, export(**TICKETS)).history.path == "a.csv"


def cloned(tmp_path):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in ("init -q", "add -A", "commit -qm Start", f"clone -q . {tmp_path / 'clone'}"):
        subprocess.run([*git, *command.split()], check=True)
    return tmp_path / "clone"


def test_a_clone_lacks_only_the_history(empty, tmp_path, monkeypatch):
    fitted(empty, history := export("my [2026] export.csv", **TICKETS))
    empty.cli("sign", "--by", "Service manager")
    before, clone = job_lines(), cloned(tmp_path)
    assert not (clone / history).exists()
    shutil.copy(history, clone)
    monkeypatch.chdir(clone)
    assert job_lines() == before


def test_a_clone_of_the_starter_works_and_lacks_any_history_put_beside_it(empty, tmp_path, monkeypatch):
    empty.cli("init")
    export("datasets/mine.csv", **TICKETS)
    monkeypatch.chdir(cloned(tmp_path))
    assert not Path("datasets/mine.csv").exists()
    assert "MS-100" in job_lines()[0]["prompt"]


def test_named_columns_and_an_encoding_are_taken_as_given(empty):
    export(encoding="cp1252", a=TEXTS, c=TICKETS["Channel"], d=["Dichtungsmaß"] * 60)
    assert "--encoding" in refusal(empty, "a.csv")
    history = fitted(empty, "a.csv", "--encoding", "cp1252", "--truth", "D", "--category", "c").history
    assert history.columns.text == "a"
    assert history.columns.truth == "d"
    assert history.encoding == "cp1252"


@pytest.mark.parametrize("every", [2, 5, 60])
@pytest.mark.parametrize("mark", [",", "\t"])
def test_short_rows_are_named_with_the_option_that_reads_them(empty, every, mark):
    rows = [[TEXTS[n], LABELS[n], *(["x", "y"] if n % every == 1 else [])] for n in range(60)]
    Path("a.csv").write_text("\n".join(map(mark.join, [["text", "label", "remark", "extra"], *rows])))
    message = refusal(empty, "a.csv")
    assert "a.csv:2: this row has 2 cells, and the header 4" in message
    assert "--pad-short-rows" in message
    fitted(empty, "a.csv", "--pad-short-rows")
    assert len(sampled()) == 60


def test_a_late_row_is_allowed_for(empty, monkeypatch):
    monkeypatch.setattr("orchestrator.scaffold.survey.LOOKED_AT", 40)
    late = ("T1", "it leaks again", "", "NA")
    history = fitted(empty, export(**{k: [*v, c] for (k, v), c in zip(TICKETS.items(), late, strict=True)})).history
    assert history.columns.id is None
    assert history.missing_values == ("NA",)
    assert Evaluation().sample().working.census.usable == 60


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (0, (), "a header and no rows"),
        (4, (), "needs at least 10"),
        (60, ("--truth", "Parts Use"), 'Did you mean "Parts Used"?'),
        (60, ("--truth", "Channel", "--text", "channel"), "different columns"),
        (60, ("--region", "Sydney"), "is not a Region"),
        (60, ("--id", "Channel"), "blank or repeated"),
    ],
)
def test_a_history_that_will_not_do_is_refused_and_nothing_is_written(empty, rows, options, words):
    assert words in refusal(empty, export(**{name: cells[:rows] for name, cells in TICKETS.items()}), *options)
    assert [path.name for path in empty.root.iterdir()] == ["a.csv"]


AWKWARD = ["{{ 7*7 }}", "{% raw %}", "a: b", "# c", '"q"', "\\", "é\U0001f527", "\x7f", "true", "*x"]


@pytest.mark.parametrize("turn", range(len(AWKWARD)))
def test_any_heading_category_or_label_stays_text(empty, turn):
    heading, rare, label = (AWKWARD[turn - back] for back in range(3))
    history = export(text=TEXTS, truth=[label] * 60, **{heading: column(lambda n: rare if n < 2 else "usual")})
    Evaluation.init(history=history, category=heading, region=REGION)
    assert rare in Evaluation().sample().working.strata[0].pooled
    assert f"- {label}\n" in job_lines()[0]["prompt"]
