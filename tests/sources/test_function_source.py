"""A function in the user's own file as the candidate."""

import asyncio
import json
import re
import shutil
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from ruamel.yaml import YAML

from orchestrator import Evaluation
from tests.photos import photo
from tests.project import criterion, history

NOTING = """
from pathlib import Path

def note(text):
    with Path("noted.txt").open("a") as file:
        file.write(f"{text}\\n")
"""


@pytest.fixture
def app(project, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def signed(code, own=None, **blocks):
        project.write("app.py", NOTING + dedent(code))
        candidates = {"app": {"function": "app.py:answer", **(own or {})}}
        project.sign(candidates=candidates, aws=None, harness=None, prompt=None, **blocks)

    return signed


def noted(project):
    path = project.root / "noted.txt"
    return path.read_text().splitlines() if path.exists() else []


def result(outcome):
    return outcome.json["candidates"]["app"]


def test_it_sees_the_id_text_and_context_and_never_the_truth(project, app):
    code = """
    def answer(case):
        note(case)
        print("chatter")
        return ["SEAL-1"] if case.context["channel"] == "written" else "PUMP-9"
    """
    app(code, history__context={"channel": "category"})

    outcome = project.run()

    assert outcome.check("match", candidate="app")["hits"] == 14
    assert len(noted(project)) == 20
    seen = "\n".join(noted(project))
    assert "id='phone-0', text='<phone 0>', context=frozendict({'channel': 'phone'})" in seen
    assert "SEAL-1" not in seen


@pytest.mark.parametrize(
    "kind", ["async def answer(case): return await slow()", "def answer(case): return asyncio.run(slow())"]
)
def test_it_runs_while_the_caller_has_an_event_loop(project, app, kind):
    app(f"import asyncio\nasync def slow(): return await asyncio.sleep(0.001, 'SEAL-1')\n{kind}")

    async def notebook():
        return Evaluation().run()

    assert asyncio.run(notebook()).verdict.verdict == "GO"


def test_async_calls_are_in_flight_together(project, app):
    code = """
    import asyncio
    four = asyncio.Barrier(4)

    async def answer(case):
        await four.wait()
        return "SEAL-1"
    """
    app(code, {"concurrency": 4, "timeout_seconds": 120})

    assert project.run().json["verdict"] == "GO"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise KeyError('no such site')", "raised KeyError"),
        ("return None", "raised TypeError"),
        ("raise SystemExit", "raised SystemExit"),
    ],
)
def test_an_exception_is_a_miss_with_its_reason_even_on_most_rows(project, app, fault, reason):
    project.rows(history(written=3, phone=57))
    code = f"""
    answered = set()

    async def answer(case):
        if "phone" in case.text and answered and case.id not in answered:
            {fault}
        answered.add(case.id)
        return "SEAL-1"
    """
    app(code, {"concurrency": 1}, sample__size=60)

    outcome = project.run()

    assert outcome.json["verdict"] == "NO-GO"
    assert outcome.check("match", candidate="app")["unscored"] == 0
    assert result(outcome)["operations"]["counts"]["outcomes"][reason] >= 56


def test_a_call_that_hangs_is_a_miss(project, app):
    app(
        "import time\ndef answer(case): return time.sleep(3600) if case.id == 'phone-0' else 'SEAL-1'",
        {"timeout_seconds": 0.5},
    )

    assert result(project.run())["operations"]["counts"]["outcomes"]["timeout"] >= 1


def test_a_fault_on_every_row_stops_it_early_and_the_next_run_goes_on(project, app):
    code = """
    def answer(case):
        note(case.id)
        if len(Path("noted.txt").read_text().split()) > 5 and not Path("key").exists():
            raise PermissionError("the key has expired")
        return "SEAL-1"
    """
    app(code)

    stopped = result(project.run())
    calls = len(noted(project))
    project.write("key", "renewed")
    resumed = project.run()

    assert stopped["verdict"] == "NOT-EVALUATED"
    assert "PermissionError: the key has expired (app.py:" in stopped["reason"]
    assert calls == 5 + 10 + 1
    assert resumed.check("match", candidate="app")["hits"] == 20
    assert len(noted(project)) == calls + 15


@pytest.mark.parametrize(
    ("taken", "usd"),
    [
        ("usd=0.002", 0.002),
        ("input_tokens=1000, output_tokens=100", 0.003),
        ("", None),
        ("usd=0 if case.id == 'phone-0' else None", None),
    ],
)
def test_its_cost_is_what_it_reports_and_otherwise_unknown(project, app, taken, usd):
    checks = [{"metric": "cost_per_call", "at_most": 0.01}, {"metric": "latency_p95", "at_most": 60}]
    app(
        f"from orchestrator import Response\ndef answer(case): return Response('SEAL-1', {taken})",
        {"usd_per_million": {"input": 2, "output": 10}},
        criterion=criterion({"metric": "match", "at_least": 0.8}, *checks),
    )

    outcome = project.run()

    assert outcome.check("cost_per_call", candidate="app")["estimate"] == pytest.approx(usd)
    assert outcome.json["verdict"] == ("GO" if usd else "INCONCLUSIVE")
    assert not project.cli("report").err


def test_the_spending_cap_counts_its_calls_across_runs(project, app):
    code = "from orchestrator import Response\ndef answer(case): return note(case.id) or Response('SEAL-1', usd=1)"
    app(code, max_spend_usd=7.5)

    assert "max_spend_usd" in project.run().err
    assert "max_spend_usd" in project.run().err
    assert len(noted(project)) == 7


def test_its_file_and_its_version_each_make_a_new_variant(project, app):
    def variant():
        return json.loads((project.folder(project.run("--if-changed")) / "run.json").read_text())["variants"]["app"]

    app("def answer(case): return note(case.id) or 'SEAL-1'")
    variants = [variant(), variant()]
    project.write("app.py", NOTING + "def answer(case): return note(case.id) or 'SEAL-2'")
    variants.append(variant())
    project.configure(candidates__app__version=2)
    variants.append(variant())

    assert len(set(variants)) == 3
    assert len(noted(project)) == 60


def test_only_run_and_doctor_execute_its_file(project, app):
    app("note('imported')\ndef answer(case): return 'SEAL-1'")
    project.cli("plan")
    assert not noted(project)
    folder = project.folder(project.run())

    for command in (["report"], ["status"], ["sample"], ["accept", "latest", "--by", "Owner", "--reason", "trial"]):
        assert not project.cli(*command).err, command
    assert noted(project) == ["imported"]

    moved = shutil.move(folder, project.root.parent / "moved")
    (project.root / "app.py").unlink()
    assert "app.py:answer" in Evaluation().report(str(moved))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import absent_library", "cannot be imported. ModuleNotFoundError"),
        ("def anwser(case): ...", 'Did you mean "anwser"'),
        ("def answer(text, truth): ...", "is called as answer(case)"),
    ],
)
def test_a_function_that_cannot_be_called_is_refused_before_a_run_opens(project, app, code, message):
    app(code)

    assert message in project.run().err
    found = project.cli("doctor")
    assert message in " ".join((found.out + found.err).split())
    assert not list(project.root.glob("runs/*/run.json"))


def test_a_change_to_a_file_that_it_imports_is_seen_and_run(project, app):
    project.write("own_rules.py", "PART = 'SEAL-1'")
    app("import own_rules\ndef answer(case): return own_rules.PART")
    assert project.run().json["verdict"] == "GO"

    project.write("own_rules.py", "PART = 'PUMP-9'")

    assert project.run("--if-changed").json["verdict"] == "NO-GO"


def test_the_manuals_example_runs_as_written(project, app):
    page = (Path(__file__).parents[2] / "docs/your-application.md").read_text()
    code, settings = (re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("python", "yaml"))
    project.rows([row | {"text": f"{row['text']} leaks"} for row in history(written=14)] + history(phone=6))
    project.write("app.py", code)
    project.sign(**YAML(typ="safe").load(settings), aws=None, harness=None, prompt=None)

    assert project.run().check("match", candidate="app")["hits"] == 14
    assert len((code + settings).splitlines()) < 10


def test_it_sees_the_rows_files_without_their_names_and_its_earlier_turns(project, app):
    (project.root / "SEAL-1.png").write_bytes(photo(0))
    project.write("SEAL-1.txt", "Worn.")
    chat = json.dumps([{"role": "user", "content": "It leaks"}, {"role": "assistant", "content": "Where?"}])
    first, *others = history(written=14, phone=6)
    project.rows([first | {"photo": "SEAL-1.png", "file": "SEAL-1.txt", "chat": chat}, *others])
    code = """
    def answer(case):
        if case.id == "written-0":
            note([(file.format, len(file.content)) for file in (*case.images, *case.documents)])
            note([(turn.role, turn.text) for turn in case.turns])
            note("SEAL" in repr(case))
        return "SEAL-1"
    """
    columns = project.settings["history"]["columns"] | {"images": "photo", "documents": "file", "messages": "chat"}
    app(code, history__columns=columns)

    assert project.run().code == 0

    files = [("png", len(photo(0))), ("txt", 5)]
    assert noted(project) == [str(files), "[('user', 'It leaks'), ('assistant', 'Where?')]", "False"]
