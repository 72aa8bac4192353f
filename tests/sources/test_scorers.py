"""The user's own scorers, through the real command."""

import csv
import io
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from orchestrator.config.own_code.scorer_code import reads_truth, scorer_files
from orchestrator.sandbox import Fault, Reply
from tests.project import CALLS, PROGRAMMATIC, RIGHT, WRONG, criterion, history, script

SEALED = """
def sealed(row, answer):
    print("scoring", row.id)
    return set(row.truth) <= set(answer.items)
"""
BAR = {"metric": "scorer.sealed", "at_least": 0.6, "each_category_at_least": 0.5}
WRONG_ON_THE_PHONE = Reply(prompt="<phone", text=WRONG)


def sign(project, code=SEALED, **blocks):
    project.write("scorers.py", code)
    return project.sign(**{"scorers": {"sealed": "scorers.py:sealed"}, "criterion": criterion(BAR), **blocks})


def calls(aws):
    return len(aws.calls(*CALLS))


def test_a_scorer_has_checks_floors_and_a_place_in_every_report_that_never_runs_it(project, aws):
    aws.script = script(WRONG_ON_THE_PHONE)
    sign(project, f"import pathlib\npathlib.Path('loaded').touch()\n{SEALED}")

    run = project.run()
    (project.root / "loaded").unlink()
    reports = {
        form: project.cli("report", "--format", form).out for form in ("text", "html", "markdown", "junit", "csv")
    }

    assert run.code == 3
    assert run.check("scorer.sealed")["estimate"] == pytest.approx(14 / 20)
    assert run.check("scorer.sealed", "phone")["outcome"] == "fail"
    assert run.check("scorer.sealed", "written")["lower"] == pytest.approx(0.05 ** (1 / 14))
    assert [form for form, report in reports.items() if "scorer.sealed" not in report] == []
    assert sum(float(line["scorer.sealed"] or 0) for line in csv.DictReader(io.StringIO(reports["csv"]))) == 14
    assert not (project.root / "loaded").exists()


def test_a_changed_scorer_or_a_file_that_it_imports_needs_a_signature_and_no_call(project, aws):
    aws.script = script()
    project.write("seal_grades.py", "GRADE = 1")
    sign(project, "from seal_grades import GRADE\ndef sealed(row, answer):\n    return GRADE")
    assert project.run().code == 0

    project.write("seal_grades.py", "GRADE = 0.25")
    refused = project.run("--if-changed")
    project.sign()
    again = project.run("--if-changed")

    assert refused.code == 2
    assert "scorer.sealed" in refused.err
    assert again.check("scorer.sealed")["estimate"] == 0.25
    assert calls(aws) == 20


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero (scorers.py:2)"),
        ("exit(0)", "raised SystemExit"),
        ("1.5", "returned 1.5"),
        ("float('nan')", "returned nan"),
        ("None", "returned None"),
    ],
)
def test_a_scorer_that_fails_names_the_row_and_loses_no_answer(project, aws, value, said):
    aws.script = script()
    sign(project, f"def sealed(row, answer):\n    return {value} if row.id == 'phone-3' else 1")

    failed = project.run()
    sign(project)

    assert failed.code == 2
    assert f'The scorer sealed, on row "phone-3" of larger, {said}' in " ".join(failed.err.split())
    assert project.run().json["verdict"] == "GO"
    assert calls(aws) == 20


@pytest.mark.parametrize(
    ("code", "said"),
    [("import no_such_module", "cannot be imported"), ("def sealed(row): ...", "is called as sealed(row, answer)")],
)
def test_a_scorer_that_cannot_be_loaded_costs_nothing(project, aws, code, said):
    sign(project, code)

    failed = project.run()

    assert said in failed.err
    assert calls(aws) == 0


def test_an_answer_that_is_a_miss_scores_zero_and_a_lost_row_is_unscored(project, aws):
    aws.script = script(
        Reply(prompt="<phone 1>", text="?"), faults=[Fault(prompt="<phone 2>", code="InternalServerException")]
    )
    sign(project, "def sealed(row, answer):\n    return 1")

    check = project.run().check("scorer.sealed", "phone")

    assert check["estimate"] == pytest.approx(4 / 6)
    assert check["unscored"] == 1


@pytest.mark.parametrize(("sources", "rows"), [({}, 40), ({"harness": None, "jobs": PROGRAMMATIC}, 80)])
def test_waves_stop_as_soon_as_the_scorer_has_passed(project, aws, sources, rows):
    aws.script = script()
    project.rows(history(written=160))
    checks = [{"metric": "scorer.sealed", "at_least": 0.8}]
    if not sources:
        checks.append({"metric": "cost_per_call", "at_most": 1})
    sample = {"size": 160, "seed": 1, "allocation": "waves"}
    sign(project, sample=sample, criterion=criterion(*checks, rule="confidence"), **sources)

    run = project.run()

    assert run.code == 0
    assert set(run.json["candidates"]["larger"]["stop"]["rows"].values()) == {rows}


def test_altered_scores_give_no_verdict(project, aws):
    aws.script = script(WRONG_ON_THE_PHONE)
    sign(project)
    (scores,) = project.folder(project.run()).glob("scorer/*/part-*")

    scores.write_text(scores.read_text().replace("0.0", "1.0"))

    assert "is not as the run left it" in project.cli("report").err


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"s.py": "def f(row, answer): return row.truth\ndef g(row, answer): return 1"}, True),
        ({"s.py": "def f(row, answer): return 1\ndef g(row, answer): return row.truth"}, False),
        (
            {"s.py": "from a.b import g as h\nf = h", "a/b.py": "from .c import g", "a/c.py": "g = lambda r: r.truth"},
            True,
        ),
    ],
)
def test_whether_a_scorer_reads_the_truth_is_known_without_running_it(texts, expected):
    assert scorer_files("s.py:f", texts.get) == texts
    assert reads_truth("s.py:f", texts) == expected


def test_the_manuals_scorer_runs_and_takes_under_ten_lines(project, aws):
    page = (Path(__file__).parents[2] / "docs/free-text.md").read_text()
    code, settings = (re.search(rf"(?s)```{language}\n(.*?)```", page)[1] for language in ("python", "yaml"))
    aws.script = script(Reply(prompt="<phone 0>", text=f"{RIGHT} {'and so on ' * 20}"))
    project.write("scorers.py", code)
    project.sign(**YAML(typ="safe").load(settings))

    assert project.run().check("scorer.short")["estimate"] == pytest.approx(19 / 20)
    assert len(f"{code}{settings}".splitlines()) < 10


@pytest.mark.parametrize("given", [{"function": "app.py:answer"}, {"answers": {"column": "said"}}])
def test_a_scorer_scores_answers_that_come_from_no_model(project, given):
    rows = history(written=14, phone=6)
    project.rows([row | {"said": "PUMP-9" if row["category"] == "phone" else "SEAL-1;OIL-2"} for row in rows])
    project.write("app.py", 'def answer(case):\n    return "PUMP-9" if "phone" in case.text else "SEAL-1;OIL-2"\n')
    sign(project, candidates={"larger": given}, aws=None, harness=None, prompt=None)

    run = project.run()

    assert run.check("scorer.sealed")["estimate"] == pytest.approx(14 / 20)
    assert run.check("scorer.sealed", "phone")["outcome"] == "fail"
