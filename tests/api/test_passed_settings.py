"""A configuration from a dict, with functions in it."""

import asyncio
import functools
import importlib.util
import re
import threading
from pathlib import Path

import pytest

from orchestrator import Evaluation, InputError
from orchestrator.config.passed.captured_source import captured
from tests.project import RIGHT, WRONG, criterion

LONGEST = 100


def is_short(text):
    return len(text) <= LONGEST


def short(row, answer):
    return is_short(answer.text)


def right(case):
    return RIGHT


@pytest.fixture
def settings(project):
    kept = {key: project.settings[key] for key in ("name", "history", "sample")}
    return kept | {
        "prompt": {"answer_field": "parts"},
        "candidates": {"app": {"function": right}},
        "scorers": {"short": short},
        "criterion": criterion({"metric": "match", "at_least": 0.88}, {"metric": "scorer.short", "at_least": 0.9}),
    }


@pytest.fixture
def evaluation(project, settings):
    (project.root / "evaluation.yaml").unlink()
    return Evaluation(settings, root=project.root)


def test_a_dict_with_functions_reaches_a_verdict_inside_a_running_event_loop(evaluation, settings):
    async def wrong_by_phone(case):
        await asyncio.sleep(0)
        return WRONG if "phone" in case.text else RIGHT

    async def main():
        evaluation.sign(by="Service manager")
        return evaluation.run()

    settings["candidates"]["other"] = {"function": wrong_by_phone}
    result = asyncio.run(main())
    assert {name: own.verdict for name, own in result.verdict.candidates.items()} == {"app": "GO", "other": "NO-GO"}
    assert "LONGEST = 100" in (result.folder / "frozen/passed-scorers-short.py").read_text()
    assert Evaluation().findings(str(result.folder)).verdict.verdict == "GO"


def test_a_constant_behind_a_scorers_helper_is_signed(evaluation, monkeypatch):
    evaluation.sign(by="Service manager")
    monkeypatch.setitem(globals(), "LONGEST", 5)
    with pytest.raises(InputError, match="sign"):
        evaluation.run()


def test_answers_are_reused_only_while_the_function_and_what_it_reads_are_the_same(evaluation, settings, capsys):
    def answering(reply):
        return lambda case: print("called") or reply

    def run(reply):
        settings["candidates"]["app"] = {"function": answering(reply)}
        return evaluation.run(if_changed=True).verdict.verdict

    evaluation.sign(by="Service manager")
    assert run(RIGHT) == "GO"
    assert "called" in capsys.readouterr().err
    assert run(RIGHT) == "GO"
    assert "called" not in capsys.readouterr().err
    assert run(WRONG) == "NO-GO"


def test_an_object_that_cannot_be_hashed_needs_a_version_and_is_refused_in_a_scorer(evaluation, settings):
    used = threading.Event()
    settings["candidates"]["app"] = {"function": lambda case: used.set() or RIGHT}
    with pytest.raises(InputError, match=r"candidates.app.function depends on used \(a Event\).*`version`"):
        evaluation.sample()
    settings["candidates"]["app"]["version"] = 1
    evaluation.run(explore=True)
    assert used.is_set()
    settings["scorers"]["short"] = lambda row, answer: used.is_set()
    with pytest.raises(InputError, match=r"scorers\.short depends on used"):
        evaluation.sample()


@pytest.mark.parametrize(
    ("block", "message"),
    [({"sise": 20}, r"^settings: sample\.sise"), ({"size": right}, r"^settings: sample\.size is a function")],
)
def test_a_mistake_is_named_by_its_key(evaluation, settings, block, message):
    settings["sample"] = settings["sample"] | block
    with pytest.raises(InputError, match=message):
        evaluation.sample()


def doubled(function):
    @functools.wraps(function)
    def wrapper(text):
        return 2 * function(text)

    return wrapper


def awkward_functions():
    digits, words, factor = re.compile(r"\d"), {"b", "a"}, 3

    @doubled
    def counted(text: Path, times=factor, *, plus=0.5):
        return times * len(digits.findall(text)) + plus

    @functools.cache
    def cached(text):
        return sum(word in text for word in words)

    return [counted, cached, lambda text: Path(text).suffix, lambda text: lambda: 1, lambda text: 7]


@pytest.mark.parametrize(("place", "expected"), [(0, 13), (1, 1), (2, ".x"), (4, 7)])
def test_the_captured_text_alone_does_what_the_function_does(place, expected):
    found, module = captured(awkward_functions()[place], where="here"), {}
    exec(found.text, module)
    assert not found.opaque
    assert module[found.name]("a12.x") == expected


def test_a_function_is_refused_if_its_source_is_gone_or_was_edited_after_loading(tmp_path):
    (path := tmp_path / "app.py").write_text("def answer(case):\n    return case < 1\n")
    spec = importlib.util.spec_from_file_location("app", path)
    spec.loader.exec_module(app := importlib.util.module_from_spec(spec))
    path.write_text("def answer(case):\n    return case >= 1\n")
    with pytest.raises(InputError, match=r"app\.py has changed"):
        captured(app.answer, where="here")
    with pytest.raises(InputError, match="has not kept the source"):
        captured(eval("lambda case: 1"), where="here")
