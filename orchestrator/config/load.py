"""Reading evaluation.yaml and the files that it names."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from jsonschema import Draft202012Validator, SchemaError
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, EMPTY_REGISTRY

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config, locate
from orchestrator.config.consistency import human_problems, judge_problems, settings_problems
from orchestrator.config.document import Document, read_text
from orchestrator.config.keys.human_keys import HumanSettings
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.list_prices import with_list_prices
from orchestrator.config.own_code.scorer_code import scorer_files
from orchestrator.config.passed.passed_settings import PassedSettings
from orchestrator.config.request.managed_prompts import FetchPrompt, with_managed_prompts
from orchestrator.config.request.request_rules import tool_schema
from orchestrator.config.schema import Location
from orchestrator.config.settings import Settings
from orchestrator.config.source_traits import SourceTraits
from orchestrator.config.sweeps import expanded
from orchestrator.metrics.operating_metrics import COST


def load_config(
    given: Path | PassedSettings,
    known_sources: tuple[SourceTraits, ...],
    *,
    priced: bool = True,
    fetch: FetchPrompt | None = None,
) -> Config:
    """The checked configuration. The history and the catalogue are read later, by those who need them.

    List prices are slow to load, so without `priced` they are left out, unless a cap or a check needs them.
    Without `fetch`, a managed prompt is left unread.
    """
    passed = _as_passed(given) if isinstance(given, Path) else given
    document, settings = expanded(passed.document)
    root, files = passed.root, dict(passed.texts)
    for where, name in _named_files(settings):
        try:
            files[name] = passed.texts.get(name) or read_text(locate(root, name))
        except InputError as error:
            raise InputError(f"{document.point_at(*where)}: {error}") from None
        if where[-1] == "answer_schema":
            _check_schema(name, files[name])
        if where[-1] == "tool":
            _check_schema(name, tool_schema(name, files[name]))
    if fetch:
        settings, managed = with_managed_prompts(settings, fetch)
        files |= managed
    for reference in settings.scorers.values():
        files |= scorer_files(reference, partial(_text_if_present, passed))
    judge = None
    if settings.jobs and settings.jobs.judge:
        judge_document = Document.read(locate(root, settings.jobs.judge))
        judge = judge_document.settings(JudgeSettings)
        judge_document.refuse(judge_problems(judge, settings))
    human = None
    if settings.jobs and settings.jobs.human:
        human_document = Document.read(locate(root, settings.jobs.human))
        human = human_document.settings(HumanSettings)
        human_document.refuse(human_problems(human))
    config = Config(
        document=document,
        settings=settings,
        judge=judge,
        human=human,
        files=files,
        known_sources=known_sources,
        functions=passed.functions,
    )
    if priced or _limits_cost(settings):
        config = with_list_prices(config, root)
    document.refuse(settings_problems(config))
    return config


def _as_passed(path: Path) -> PassedSettings:
    if not path.exists():
        raise InputError(f"There is no {path}. Name one with --config, or write one with `bedrock-eval init`.")
    return PassedSettings(root=path.parent, document=Document.read(path))


def _limits_cost(settings: Settings) -> bool:
    checks = settings.criterion.checks if settings.criterion else ()
    return bool(settings.max_spend_usd) or any(check.metric == COST.name for check in checks)


def _named_files(settings: Settings) -> Iterator[tuple[Location, str]]:
    overrides = [(("candidates", name, "prompt"), c.prompt) for name, c in settings.candidates.items()]
    for where, prompt in [(("prompt",), settings.prompt), *overrides]:
        for key in ("system", "user", "answer_schema", "tool"):
            if name := getattr(prompt, key):
                yield (*where, key), name
    if settings.jobs and settings.jobs.judge:
        yield ("jobs", "judge"), settings.jobs.judge
    if settings.jobs and settings.jobs.human:
        yield ("jobs", "human"), settings.jobs.human
    for name, reference in settings.scorers.items():
        yield ("scorers", name), reference.rpartition(":")[0]


def _text_if_present(passed: PassedSettings, name: str) -> str | None:
    return passed.texts.get(name) or (read_text(path) if (path := locate(passed.root, name)).is_file() else None)


def _check_schema(name: str, text: str) -> None:
    references: list[object] = []

    def note_reference(part: dict[str, object]) -> dict[str, object]:
        references.extend(part[key] for key in ("$ref", "$dynamicRef") if isinstance(part.get(key), str))
        return part

    try:
        schema = json.loads(text, object_hook=note_reference)
        Draft202012Validator.check_schema(schema)
    except (ValueError, RecursionError, SchemaError) as error:
        raise InputError(f"{name} is not a JSON Schema: {getattr(error, 'message', error)}.") from None
    if not isinstance(schema, dict) or any(not str(target).startswith("#") for target in references):
        raise InputError(f"{name} must be one JSON object that refers to no other file or address.")
    resolver = EMPTY_REGISTRY.resolver_with_root(DRAFT202012.create_resource(schema))
    try:
        for target in references:
            resolver.lookup(str(target))
        Draft202012Validator(schema).is_valid({})
    except Unresolvable, RecursionError:
        raise InputError(f"{name} has a $ref that leads nowhere, or only back to itself.") from None
