"""The configuration as the rest of the product sees it: settings, and the small files that they name."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from orchestrator.common.display import displayed
from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.labels import Aliases, label_key
from orchestrator.config.candidate import Candidate, Content, effective_prompt
from orchestrator.config.document import Document
from orchestrator.config.keys.aws_keys import AwsSettings
from orchestrator.config.keys.candidate_keys import CandidateSettings
from orchestrator.config.keys.criterion_keys import REVIEW_ROWS
from orchestrator.config.keys.human_keys import HumanSettings
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.settings import Settings
from orchestrator.config.source_traits import SourceTraits
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.metrics.answer_metrics import MATCH, VALID
from orchestrator.metrics.metric import Metric
from orchestrator.metrics.metric_table import computed_metrics, metric_named
from orchestrator.records.attachments import Turn
from orchestrator.records.evidence import REVIEW


@dataclass(frozen=True, kw_only=True)
class StoredConfig:
    """Whole in itself, so that a run folder can freeze it. `files` holds texts by their configured path.

    `aliases` has each alias of `history.aliases`, with the label at the end of its chain.
    `contents` is by candidate, and is filled in when a run is planned or opened.
    `left_out` has the configured candidates that take no part, and so are not in `settings`.
    """

    document: Document
    settings: Settings
    judge: JudgeSettings | None
    human: HumanSettings | None = None
    files: dict[str, str]
    aliases: dict[str, str] = field(default_factory=dict)
    contents: dict[str, Content] = field(default_factory=dict)
    left_out: dict[str, CandidateSettings] = field(default_factory=dict)


@displayed
@dataclass(frozen=True, kw_only=True)
class Config(StoredConfig):
    """A stored configuration, and the sources of evidence that it can call on.

    `functions` has those that a program passed in, by the `file.py:name` under which `files` has their source.
    """

    known_sources: tuple[SourceTraits, ...]
    functions: Mapping[str, Callable[..., Any]] = frozendict()

    @classmethod
    def of(cls, stored: StoredConfig, known_sources: tuple[SourceTraits, ...]) -> Self:
        return cls(**_stored_fields(stored), known_sources=known_sources)

    def stored(self) -> StoredConfig:
        return StoredConfig(**_stored_fields(self))

    def only(self, names: Collection[str]) -> Self:
        """With every other candidate left out; without `names`, as it is."""
        own = self.settings.candidates
        if unknown := [name for name in names if name not in own]:
            raise InputError(f'{self.document.name} has no candidate "{unknown[0]}". {suggestion(unknown[0], own)}')
        others = {name: candidate for name, candidate in own.items() if names and name not in names}
        kept = {name: candidate for name, candidate in own.items() if name not in others}
        return replace(self, settings=replace(self.settings, candidates=kept), left_out=self.left_out | others)

    @property
    def whole(self) -> Self:
        """With no candidate left out. The draw and the signature are of the whole, whoever takes part."""
        settings = replace(self.settings, candidates=self.settings.candidates | self.left_out)
        return replace(self, settings=settings, left_out={}) if self.left_out else self

    @property
    def aws(self) -> AwsSettings:
        if self.settings.aws is None:
            raise InputError(f"{self.document.name} has no `aws` block. Add one, or use --sandbox.")
        return self.settings.aws

    @property
    def candidates(self) -> list[Candidate]:
        return [self.candidate(name) for name in self.settings.candidates]

    def candidate(self, name: str) -> Candidate:
        settings = self.settings.candidates[name]
        prompt = effective_prompt(self.settings, name)
        return Candidate(
            name=name,
            settings=settings,
            prompt=prompt,
            system=self.files.get(prompt.system or "", ""),
            user=self.files.get(prompt.user or "", ""),
            max_tokens=prompt.max_tokens or 0,
            catalogue=prompt.catalogue_file,
            answer=self._answer_format(prompt),
            tool=tool_spec(self.files[prompt.tool]) if prompt.tool else None,
            turns=tuple(Turn(*turn) for turn in json.loads(self.files.get(turns_file(prompt.user or ""), "[]"))),
            attached=self._attached(prompt) if settings.model else (),
            content=self.contents.get(name),
        )

    @cached_property
    def models(self) -> dict[str, str]:
        """By name, the model of each candidate that is one."""
        return {name: own.model for name, own in self.settings.candidates.items() if own.model}

    @property
    def model_candidates(self) -> list[Candidate]:
        return [self.candidate(name) for name in self.models]

    @property
    def needs_aws(self) -> bool:
        shares_state = self.settings.aws is not None and self.settings.aws.state == "s3"
        return shares_state or any(source.needs_aws(self) for source in self.sources)

    @cached_property
    def sources(self) -> tuple[SourceTraits, ...]:
        """Those that serve any candidate, in the order in which their answers are preferred."""
        return tuple(s for s in self.known_sources if any(s.serves(self, name) for name in self.settings.candidates))

    def sources_for(self, candidate: str | None) -> tuple[SourceTraits, ...]:
        """The first gives the answers that checks read. The baseline, which is no candidate, has none."""
        if candidate not in self.settings.candidates:
            return ()
        return tuple(source for source in self.sources if source.serves(self, candidate))

    def source(self, name: str) -> SourceTraits:
        return next(source for source in self.known_sources if source.name == name)

    def source_of(self, metric: str, candidate: str | None = None) -> str:
        """The name of the source whose evidence a check on `metric` reads: for one candidate, or else the first."""
        sources = self.sources_for(candidate) or self.sources
        if scoring := [source for source in sources if metric in self._own_metrics[source.name]]:
            return scoring[0].name
        return REVIEW if metric_named(metric).reviewed else sources[0].name

    def waits_for_jobs(self, source: str, candidate: str) -> bool:
        """Whether a source is a job, or scores a job's answers."""
        own = self.source(source)
        return own.runs_as_job or (own.borrows_answers(self, candidate) and self.sources_for(candidate)[0].runs_as_job)

    @property
    def model_answers_from(self) -> str:
        """The source whose answers checks read for a Bedrock model, whether or not one is a candidate yet."""
        return next((s for s in self.known_sources if s.runs_models(self)), self.known_sources[0]).name

    def scored_by(self, metric: str) -> str:
        """As `source_of`, but the same whichever candidates are added."""
        return self.model_answers_from if metric in {m.name for m in self.answer_metrics} else self.source_of(metric)

    def metered_source(self, candidate: str) -> str | None:
        return next((source.name for source in self.sources_for(candidate) if source.metered), None)

    @cached_property
    def alias_keys(self) -> Aliases:
        return frozendict({label_key(alias): label_key(label) for alias, label in self.aliases.items()})

    @cached_property
    def answer_metrics(self) -> tuple[Metric, ...]:
        """Those that are computed from answers."""
        return computed_metrics(self.settings.history.fields, free_text=self.settings.history.free_text)

    @cached_property
    def leading_metric(self) -> str:
        """The score that stands for a candidate: `match`, or for free text the first that is checked or measured."""
        if not self.settings.history.free_text:
            return MATCH.name
        checks = self.settings.criterion.checks if self.settings.criterion else ()
        names = (*(check.metric for check in checks), *self.row_metrics)
        return next((name for name in names if name in self.row_metrics and name != VALID.name), VALID.name)

    @cached_property
    def row_metrics(self) -> dict[str, Metric]:
        """Every metric that a run gives each row a value on, by name."""
        own = (metric for source in self.sources for metric in source.metrics(self))
        return {metric.name: metric for metric in (*self.answer_metrics, *own)}

    @cached_property
    def _own_metrics(self) -> dict[str, set[str]]:
        return {source.name: {metric.name for metric in source.metrics(self)} for source in self.sources}

    def awaits_review(self, metric: str) -> bool:
        """Whether its marks come on a sheet after the run, for some rows. A human job's come within it, for all."""
        return metric_named(metric).reviewed and metric not in self.row_metrics

    def review_rows(self, metric: str) -> int:
        """The least rows that a review must cover for the criterion's checks on it; 0 if there is none."""
        checks = self.settings.criterion.checks if self.settings.criterion else ()
        return max((check.review_rows or REVIEW_ROWS for check in checks if check.metric == metric), default=0)

    def _attached(self, prompt: PromptSettings) -> tuple[str, ...]:
        columns = self.settings.history.columns
        files = {} if prompt.send_files is False else {"photos": columns.images, "documents": columns.documents}
        return tuple(name for name, column in (files | {"earlier turns": columns.messages}).items() if column)

    def _answer_format(self, prompt: PromptSettings) -> AnswerFormat:
        history = self.settings.history
        schema: dict[str, Any] | None = None
        if prompt.answer_schema:
            schema = json.loads(self.files[prompt.answer_schema])
        elif prompt.answer_field or prompt.item_field:
            label = {"type": "string"}
            item = _object_schema({prompt.item_field: label}) if prompt.item_field else label
            schema = {"type": "array", "items": item} if history.list_separator else item
            if prompt.answer_field:
                schema = _object_schema({prompt.answer_field: schema, **dict.fromkeys(history.fields, label)})
        return AnswerFormat(
            field=prompt.answer_field,
            separator=history.list_separator,
            further_fields=tuple(history.fields),
            schema=schema,
            item_field=prompt.item_field,
            aliases=self.alias_keys,
            plain_numbers=True if history.number_labels == "plain" else None,
            free_text=True if history.free_text else None,
            unreferenced=None if history.columns.truth or (self.judge and self.judge.custom_metrics) else True,
        )


def tool_spec(text: str) -> Any:
    """A tool's file may hold the toolSpec, or an entry of `toolConfig.tools`."""
    found = json.loads(text)
    return found.get("toolSpec", found) if isinstance(found, dict) else found


def turns_file(user_template: str) -> str:
    """Where `files` holds the turns that a managed prompt puts before its last."""
    return f"{user_template}.turns"


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _stored_fields(config: StoredConfig) -> dict[str, Any]:
    return {f.name: getattr(config, f.name) for f in fields(StoredConfig)}


def locate(root: Path, configured: str) -> Path:
    """Where a configured path points. Either kind of slash will do, so one file serves every system."""
    return root / Path(configured.replace("\\", "/")).expanduser()
