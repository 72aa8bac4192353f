"""The configuration as the rest of the product sees it: settings, and the small files that they name."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from orchestrator.common.errors import InputError
from orchestrator.config.document import Document
from orchestrator.config.keys.aws_keys import AwsSettings
from orchestrator.config.keys.candidate_keys import CandidateSettings
from orchestrator.config.keys.criterion_keys import REVIEW_ROWS
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.config.keys.prompt_keys import PromptSettings
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.settings import Settings
from orchestrator.metrics.metric import ANSWER_METRICS, job_metric
from orchestrator.records.evidence import Source
from orchestrator.records.manifest import PaidSource


@dataclass(frozen=True, kw_only=True)
class AnswerFormat:
    """Where a reply holds its answer. With a `separator` the answer is a list; without, one label."""

    field: str | None
    separator: str | None
    further_fields: tuple[str, ...]
    schema: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A candidate with its overrides applied. `system` and `user` are the templates' text."""

    name: str
    settings: CandidateSettings
    prompt: PromptSettings
    system: str
    user: str
    max_tokens: int
    catalogue: TableSettings | None
    answer: AnswerFormat

    @property
    def traits(self) -> dict[str, object]:
        """Each thing in which one candidate can differ from another, or from its earlier self."""
        prompt = {f.name: getattr(self.prompt, f.name) for f in fields(self.prompt)}
        del prompt["system"], prompt["user"]
        return {
            "model": self.settings.model,
            "system template": self.system,
            "user template": self.user,
        } | prompt

    @property
    def inference(self) -> dict[str, Any]:
        """The parameters in Converse's form, which jobs take too. Only those that the user set."""
        sampling = {
            "maxTokens": self.max_tokens,
            "temperature": self.prompt.temperature,
            "topP": self.prompt.top_p,
            "stopSequences": list(self.prompt.stop_sequences or ()) or None,
        }
        extra = {"additionalModelRequestFields": self.prompt.model_fields} if self.prompt.model_fields else {}
        return {"inferenceConfig": {k: v for k, v in sampling.items() if v is not None}, **extra}


@dataclass(frozen=True, kw_only=True)
class Config:
    """Whole in itself, so that a run folder can freeze it. `files` holds texts by their configured path."""

    document: Document
    settings: Settings
    judge: JudgeSettings | None
    files: dict[str, str]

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
        catalogue = prompt.catalogue
        return Candidate(
            name=name,
            settings=settings,
            prompt=prompt,
            system=self.files.get(prompt.system or "", ""),
            user=self.files.get(prompt.user or "", ""),
            max_tokens=prompt.max_tokens or 0,
            catalogue=TableSettings(path=catalogue) if isinstance(catalogue, str) else catalogue,
            answer=self._answer_format(prompt),
        )

    @property
    def sources(self) -> tuple[PaidSource, ...]:
        """The paid sources of evidence, in the order in which their answers are preferred."""
        jobs = self.settings.jobs
        wanted: dict[PaidSource, object] = {
            "harness": self.settings.harness,
            "programmatic": jobs and jobs.programmatic,
            "judge": self.judge,
        }
        return tuple(source for source, settings in wanted.items() if settings)

    @property
    def answer_metrics(self) -> tuple[str, ...]:
        """The metrics that are computed from answers."""
        return (*ANSWER_METRICS, *(f"match.{field}" for field in self.settings.history.fields))

    def bedrock_metrics(self, source: str) -> tuple[str, ...]:
        """The metrics that one kind of job is asked for, by Bedrock's names."""
        jobs = self.settings.jobs
        if source == "programmatic" and jobs and jobs.programmatic:
            return jobs.programmatic.metrics
        if source == "judge" and self.judge:
            return (*self.judge.metrics, *(metric.name for metric in self.judge.custom_metrics))
        return ()

    def job_metrics(self, source: str) -> tuple[str, ...]:
        return tuple(job_metric(source, name) for name in self.bedrock_metrics(source))

    def judges_harness(self, source: str) -> bool:
        """Whether this source scores the harness's answers instead of generating its own."""
        return source == "judge" and self.judge is not None and self.judge.answers == "harness"

    def job_terms(self, source: str) -> object:
        """The settings that give one kind of job's scores their meaning. Prices are not among them."""
        if source == "judge":
            return self.judge and replace(self.judge, usd_per_million=None)
        return self.settings.jobs and self.settings.jobs.programmatic

    def review_rows(self, metric: str) -> int:
        """The least rows that a review must cover for the criterion's checks on it; 0 if there is none."""
        checks = self.settings.criterion.checks if self.settings.criterion else ()
        return max((check.review_rows or REVIEW_ROWS for check in checks if check.metric == metric), default=0)

    def source_of(self, metric: str) -> Source:
        """Whose evidence a check on `metric` reads."""
        named: tuple[Source, ...] = ("programmatic", "judge", "human")
        return next((source for source in named if metric.startswith(f"{source}.")), self.sources[0])

    def _answer_format(self, prompt: PromptSettings) -> AnswerFormat:
        history = self.settings.history
        schema = None
        if prompt.answer_schema:
            schema = json.loads(self.files[prompt.answer_schema])
        elif prompt.answer_field:
            label = {"type": "string"}
            answer = {"type": "array", "items": label} if history.list_separator else label
            properties = {prompt.answer_field: answer, **dict.fromkeys(history.fields, label)}
            schema = {"type": "object", "properties": properties, "required": list(properties)}
        return AnswerFormat(
            field=prompt.answer_field,
            separator=history.list_separator,
            further_fields=tuple(history.fields),
            schema=schema,
        )


def effective_prompt(settings: Settings, candidate: str) -> PromptSettings:
    own = settings.candidates[candidate].prompt
    overrides = {f.name: getattr(own, f.name) for f in fields(own) if getattr(own, f.name) is not None}
    return replace(settings.prompt, **overrides)


def locate(root: Path, configured: str) -> Path:
    """Where a configured path points. Either kind of slash will do, so one file serves every system."""
    return root / Path(configured.replace("\\", "/")).expanduser()
