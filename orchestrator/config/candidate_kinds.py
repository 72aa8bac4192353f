"""The keys that go with each kind of candidate: a Bedrock model, answers that exist, or a function."""

from collections.abc import Iterator
from dataclasses import fields

from orchestrator.config.candidate import ANSWER_KEYS
from orchestrator.config.config import Config
from orchestrator.config.keys.candidate_keys import AnswerSettings, CandidateSettings
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.schema import Location

_KEYS = frozendict(
    model=("prompt", "usd_per_million", "quota", "input_includes_cache"),
    answers=("prompt",),
    function=("prompt", "usd_per_million", "files", "version", "concurrency", "timeout_seconds"),
)


def kind_problems(config: Config) -> Iterator[tuple[Location, str]]:
    for name, own in config.settings.candidates.items():
        for where, problem in _problems(own, config.settings.history):
            yield ("candidates", name, *where), problem
    if not all(map(config.sources_for, config.models)):
        yield (), "needs `harness`, `jobs.programmatic` or `jobs.judge`: there is nothing to run."


def _problems(own: CandidateSettings, history: HistorySettings) -> Iterator[tuple[Location, str]]:
    given = _given(own)
    if len(kinds := [kind for kind in _KEYS if kind in given]) != 1:
        yield (), "needs exactly one of `model`, `answers` and `function`."
        return
    (kind,) = kinds
    yield from (((key,), f"does not go with `{kind}`. Remove it.") for key in given if key not in (kind, *_KEYS[kind]))
    if not own.model:
        usable = (*ANSWER_KEYS, "examples") if own.function else ANSWER_KEYS
        unsent = (key for key in _given(own.prompt) if key not in usable)
        yield from ((("prompt", key), "is only for a Bedrock `model`. Remove it.") for key in unsent)
    if own.answers:
        yield from ((("answers", *where), problem) for where, problem in _answer_problems(own.answers, history))


def _answer_problems(answers: AnswerSettings, history: HistorySettings) -> Iterator[tuple[Location, str]]:
    if answers.job:
        yield from (((key,), "does not go with `job`. Remove it.") for key in _given(answers) if key != "job")
        return
    if not answers.column:
        yield (), "needs `column` or `job`."
    if answers.file and not history.columns.id:
        yield ("file",), "is joined by id, so it needs `history.columns.id`."
    if answers.id and not answers.file:
        yield ("id",), "applies only with `file`."
    if answers.blank == "empty_list" and not history.list_separator:
        yield ("blank",), "needs `history.list_separator`: a single label cannot be an `empty_list`."


def _given(settings: CandidateSettings | AnswerSettings | PromptSettings) -> list[str]:
    return [f.name for f in fields(settings) if getattr(settings, f.name) != f.default]
