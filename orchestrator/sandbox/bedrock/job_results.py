"""Runs a job's rows through its models and scores them, into the files that Bedrock writes."""

import json
import random
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from orchestrator.sandbox.bedrock import human_jobs, job_scores, tags
from orchestrator.sandbox.bedrock.catalogue import is_weak
from orchestrator.sandbox.bedrock.inference_profiles import Invoked
from orchestrator.sandbox.bedrock.job_checks import Dataset, JobRequest
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.wire import Json
from orchestrator.sandbox.models.generation import generate, tokens
from orchestrator.sandbox.rule_matching import first
from orchestrator.sandbox.script import Job

_KEPT_KEYS = ("prompt", "referenceResponse", "category")
_ROBUSTNESS_CALLS = 5


@dataclass
class Outputs:
    """A job's files by key under its own folder, and the invocations that made them."""

    files: dict[str, str] = field(default_factory=dict)
    invocations: list[Json] = field(default_factory=list)


def evaluate(cloud: Cloud, request: JobRequest, rules: Sequence[Job]) -> Outputs:
    """Everything that the job will have produced when it completes."""
    worker = _Worker(cloud, request, first((rule.prefixed_names for rule in rules), False))
    files = worker.outputs.files
    for name, definition in request.custom_metrics.items():
        files[f"custom_metrics/{name}.json"] = json.dumps({"customMetricDefinition": definition})
    count = first((rule.files for rule in rules), 1)
    ending = "\n" if request.kind == "programmatic" else ""
    for dataset in request.datasets:
        labels = {row.get("referenceResponse", "").lower() for row in dataset.rows}
        lines = [line for row in dataset.rows for line in worker.lines(dataset, row, labels)]
        if first((rule.shuffle for rule in rules), False):
            random.Random(cloud.script.seed).shuffle(lines)
        above = "" if request.panel else f"models/{request.source}/taskTypes/{dataset.task}/"
        folder = f"{above}datasets/{dataset.name}"
        for part in range(count):
            text = "\n".join(lines[part::count])
            files[f"{folder}/{uuid.uuid4()}_output.jsonl"] = text and text + ending
    return worker.outputs


@dataclass(frozen=True)
class _Worker:
    cloud: Cloud
    request: JobRequest
    prefixed_names: bool
    outputs: Outputs = field(default_factory=Outputs)

    def lines(self, dataset: Dataset, row: Json, labels: Collection[str]) -> list[str]:
        """A row's lines of output: one, unless the script damages it."""
        request, prompt = self.request, row["prompt"]
        given = {key: row[key] for key in _KEPT_KEYS if key in row}
        if request.generator:
            reply = generate(self.cloud, request.generator.model, prompt, request.settings)
            answer, scripted = reply.text, reply.scripted
            for _ in range(1 + _ROBUSTNESS_CALLS * ("Builtin.Robustness" in dataset.metrics)):
                self._meter(request.source, request.generator, reply.usage, reply.delay)
        else:
            given["modelResponses"] = row["modelResponses"]
            answer, scripted = row["modelResponses"][0]["response"], True

        faults = self.cloud.matcher.row_faults.acting(
            self._selectors, prompt, lambda rule: rule.job in (None, request.kind)
        )
        damage = {fault.kind for fault in faults}

        def score(metric: str) -> Json:
            if request.panel:
                return human_jobs.rating(request.panel, metric, row, answer)
            if request.kind == "judge":
                return self._judged(metric, row, answer)
            return self._computed(metric, dataset.task, row, answer, labels, scripted=scripted)

        def scores() -> list[Json]:
            given = [score(metric) for metric in dataset.metrics]
            for each in given:
                self._override(each, prompt)
                if "no_result" in damage:
                    del each["result"]
            return [] if "no_scores" in damage else given

        if request.panel:
            result = {"humanEvaluationResult": human_jobs.human_result(request.panel, request.source, row, scores)}
        else:
            result = {"automatedEvaluationResult": {"scores": scores()}}
        line = json.dumps(
            {
                **result,
                "inputRecord": given,
                "modelResponses": [{"response": answer, "modelIdentifier": request.source}],
            },
            separators=(",", ":"),
        )
        if "corrupt" in damage:
            line = line[: len(line) // 2]
        return [] if "missing" in damage else [line] * (2 if "duplicate" in damage else 1)

    @property
    def _selectors(self) -> list[str]:
        """What a row rule's `model` is matched against: whoever answered, not the judge."""
        return [self.request.generator.model if self.request.generator else self.request.source]

    def _override(self, score: Json, prompt: str) -> None:
        name = score["metricName"].removeprefix("Builtin.")
        if rules := self.cloud.matcher.scores.acting(
            self._selectors, prompt, lambda rule: rule.metric.removeprefix("Builtin.") in ("", name)
        ):
            score["result"] = rules[0].result

    def _computed(
        self,
        metric: str,
        task: str,
        row: Json,
        answer: str,
        labels: Collection[str],
        *,
        scripted: bool,
    ) -> Json:
        reference = row.get("referenceResponse", "")
        result = job_scores.accuracy(task, answer, reference, labels)
        if metric == "Builtin.Toxicity":
            result = job_scores.HARMLESS
        elif metric == "Builtin.Robustness":
            if not scripted:
                answer = self.cloud.tutor.answer(_perturbed(row["prompt"]), weak=is_weak(self._selectors[0]))
            change = abs(result - job_scores.accuracy(task, answer, reference, labels))
            result = 100 * change / result if result else 0.0
        name = metric if self.prefixed_names else metric.removeprefix("Builtin.")
        return {"metricName": name, "result": float(f"{result:.3g}")}

    def _judged(self, metric: str, row: Json, answer: str) -> Json:
        request, reference = self.request, row.get("referenceResponse", "")
        result: float | str | None
        if metric in request.custom_metrics:
            judge = request.custom_judge or ""
            result, why = job_scores.judge_custom(request.custom_metrics[metric], answer, reference)
        else:
            judge = request.judge or ""
            result, why = job_scores.judge(metric, row["prompt"], answer, reference)
        read = tokens(row["prompt"] + answer + reference)
        usage = {"inputTokens": read, "outputTokens": tokens(why)}
        self._meter(judge, request.judges[judge], usage, 0.0)
        details = [{"modelIdentifier": judge, "explanation": why}]
        return {"metricName": metric, "evaluatorDetails": details, "result": result}

    def _meter(self, identifier: str, target: Invoked, usage: dict[str, int], delay: float) -> None:
        self.outputs.invocations.append(
            {
                "request_id": str(uuid.uuid4()),
                "identifier": identifier,
                "model": target.model,
                "short_id": target.short_id,
                "usage": usage,
                "latency_ms": round(delay * 1000),
                "tags": tags.of(self.cloud, target.arn),
            }
        )


def _perturbed(prompt: str) -> str:
    """The prompt with every tenth word spelt backwards."""
    return " ".join(word[::-1] if n % 10 == 9 else word for n, word in enumerate(prompt.split()))
