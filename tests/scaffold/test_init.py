"""`init --history`: a configuration that loads and draws, whatever the file."""

import csv
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.api import Evaluation
from orchestrator.dataset.prompts.rendering import render_prompts
from orchestrator.scaffold.from_history import write_fitted
from tests.project import REGION, script


@pytest.fixture
def empty(project):
    """The command, in a folder with no project yet."""
    for path in project.root.iterdir():
        path.unlink()
    return project


def table(path, header, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def tickets(count=40):
    return [
        (f"T{n}", f"the pump {n} is leaking", ["web", "phone"][n % 2], ["SEAL", "SEAL|HOSE"][n % 3 == 0])
        for n in range(count)
    ]


HEADER = ("Ticket No", "Description", "Channel", "Parts Used")


def fitted(project, *arguments):
    outcome = project.cli("init", "--region", REGION, "--history", *arguments)
    assert outcome.code == 0, outcome.err
    return Evaluation().workspace().config.settings


def test_four_commands_lead_from_a_history_to_running_jobs(empty, aws):
    aws.script = script(job_seconds=600)
    table(empty.root / "export.csv", HEADER, tickets())
    history = fitted(empty, "export.csv").history
    columns = history.columns
    assert (columns.id, columns.text, columns.category, columns.truth, history.list_separator) == (*HEADER, "|")
    assert empty.cli("setup", "--yes").code == 0
    assert empty.cli("sign", "--by", "Service manager").code == 0
    outcome = empty.run("--detach")
    assert outcome.code == 5, outcome.err
    assert {request.status for request in aws.calls("CreateEvaluationJob")} == {202}
    assert "# CHECK: the right answer." in (empty.root / "evaluation.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "columns", "separator", "blank", "pools"),
    [
        ("excavators_flat.csv", ("id", "text", "stratum", "parts", None), ";", "unlabelled", True),
        ("excavators_cleaned.csv", (None, "OriginalShorttext", "MajorSystem", "Part", None), "_", "unlabelled", True),
        ("maintie_flat.csv", ("id", "text", "stratum", "parts", None), ";", "unlabelled", True),
        ("hint3_support_flat.csv", ("id", "text", "stratum", "label", "baseline_guess"), None, None, False),
    ],
)
def test_real_histories_get_their_documented_columns_and_a_sample_that_can_be_judged(
    empty, shared, name, columns, separator, blank, pools
):
    found = fitted(empty, shared / "data" / name)
    named = found.history.columns
    assert (named.id, named.text, named.category, named.truth, named.baseline) == columns
    assert found.history.list_separator == separator
    assert found.history.blank_truth == blank
    assert bool(found.sample.pool) == pools
    assert min(map(len, Evaluation().sample().working.by_category.values())) >= 9


def test_the_history_and_its_labels_stay_out_of_git(empty):
    table(empty.root / "my [2026] export.csv", HEADER, tickets())
    fitted(empty, "my [2026] export.csv")
    subprocess.run(["git", "init", "-q"], check=True)
    seen = subprocess.run(["git", "ls-files", "-o", "--exclude-standard"], check=True, capture_output=True).stdout
    assert seen.split() == [
        b".gitignore",
        b"evaluation.yaml",
        b"judge_configs/judge.yaml",
        b"templates/system.j2",
        b"templates/user.j2",
    ]


def test_named_columns_and_an_encoding_are_taken_as_given(empty):
    table(empty.root / "a.csv", ("a", "b", "c", "d"), [(*row[:3], "Dichtungsmaß") for row in tickets()], "cp1252")
    assert "Set its `encoding`" in empty.cli("init", "--history", "a.csv").err
    history = fitted(empty, "a.csv", "--encoding", "cp1252", "--truth", "D", "--category", "c").history
    assert history.columns.text == "b"
    assert history.columns.truth == "d"
    assert history.encoding == "cp1252"


def test_a_guess_that_a_late_row_would_refuse_is_dropped(empty, monkeypatch):
    monkeypatch.setattr("orchestrator.scaffold.column_guesses.LOOKED_AT", 40)
    table(empty.root / "a.csv", HEADER, [*tickets(), ("T1", "it leaks again", "", "NA")])
    history = fitted(empty, "a.csv").history
    assert history.columns.id is None
    assert history.missing_values == ("NA",)
    assert history.blank_truth == "unlabelled"
    assert Evaluation().sample().working.census.usable == 40


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ([], (), "a header and no rows"),
        (tickets(4), (), "needs at least 10"),
        (tickets(), ("--truth", "Parts Use"), 'Did you mean "Parts Used"?'),
        (tickets(), ("--truth", "Channel", "--text", "channel"), "different columns"),
        (tickets(), ("--region", "Sydney"), "is not a Region"),
        ([(n, n, n, n) for n in range(40)], (), "--text COLUMN"),
    ],
)
def test_a_history_that_will_not_do_is_refused_and_nothing_is_written(empty, rows, options, words):
    table(empty.root / "a.csv", HEADER, rows)
    outcome = empty.cli("init", "--history", "a.csv", *options)
    assert outcome.code == 2, outcome.err
    assert words in outcome.err, outcome.err
    assert [path.name for path in empty.root.iterdir()] == ["a.csv"]


def test_an_existing_configuration_is_not_overwritten(project):
    table(project.root / "a.csv", HEADER, tickets())
    outcome = project.cli("init", "--history", "a.csv")
    assert outcome.code == 2
    assert "would overwrite evaluation.yaml" in outcome.err


AWKWARD = st.sampled_from(["{{ 7*7 }}", "{% raw %}", "a: b", "# c", '"q"', "\\", "é\U0001f527", "\x7f", "null", "*x"])


@settings(max_examples=10)
@given(words=st.lists(AWKWARD, min_size=3, max_size=3, unique=True))
def test_any_heading_category_or_label_stays_text(tmp_path_factory, words):
    heading, rare, label = words
    root = tmp_path_factory.mktemp("awkward")
    rows = [(f"text {n}", rare if n < 2 else "usual", label) for n in range(30)]
    history = table(root / "a.csv", ("text", heading, "truth"), rows)
    write_fitted(root, history, columns={"category": heading}, region=REGION)
    sampled = Evaluation(root / "evaluation.yaml").sample()
    assert rare in sampled.working.strata[0].pooled
    candidate = Evaluation(root / "evaluation.yaml").workspace().config.candidate("larger")
    assert f"- {label}\n" in render_prompts(candidate, root, sampled.working.rows, context=())[0].system
