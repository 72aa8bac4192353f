"""The job in which a work team rates each answer.

No real output file has been seen. What AWS's guide describes is read, in each form that it leaves open, and
anything else is refused: a guess could turn a rating round.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import fmean

import msgspec
lazy from types_boto3_bedrock.type_defs import (
    EvaluationConfigTypeDef,
    EvaluationDatasetTypeDef,
    HumanEvaluationCustomMetricTypeDef,
)

from orchestrator.common.text import counted, digest
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.config.keys.human_keys import HumanSettings, RatedMetric, RatingMethod
from orchestrator.metrics.marked_metrics import human_mark
from orchestrator.metrics.metric import Metric
from orchestrator.planning.spend import Spend
from orchestrator.records.evidence import Score
from orchestrator.records.results.plan import Tokens
from orchestrator.sources.jobs.job_source import JobSource, jobs_for
lazy from orchestrator.sources.jobs.job_output import OutputRow, UnexpectedOutputError

_NO_WORKERS = HumanSettings(flow_definition="", instructions="", metrics=())


class HumanJob(JobSource):
    name, label = "workers", "human job"
    waits_for_people = takes_answers = True

    def serves(self, config: Config, candidate: str) -> bool:
        return config.human is not None

    def needs_aws(self, config: Config) -> bool:
        return True

    def terms(self, config: Config) -> HumanSettings | None:
        """The price is not among them, nor the flow's account, so that one signature serves the sandbox too."""
        return config.human and replace(config.human, flow_definition=config.human.flow_name, usd_per_task=0)

    def fingerprint(self, config: Config, candidate: Candidate, account: str) -> dict[str, str]:
        flow = {"flow definition": digest(_settings(config).flow_definition)}
        return super().fingerprint(config, candidate, account) | flow

    def borrows_answers(self, config: Config, candidate: str) -> bool:
        return True

    def bedrock_metrics(self, config: Config) -> tuple[str, ...]:
        return tuple(metric.name for metric in _settings(config).metrics)

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        return tuple(map(human_mark, self.bedrock_metrics(config)))

    def evaluation_config(self, config: Config, dataset: EvaluationDatasetTypeDef) -> EvaluationConfigTypeDef:
        human, names = _settings(config), list(self.bedrock_metrics(config))
        return {
            "human": {
                "humanWorkflowConfig": {"flowDefinitionArn": human.flow_definition, "instructions": human.instructions},
                "customMetrics": [_definition(metric) for metric in human.metrics],
                "datasetMetricConfigs": [{"taskType": "Generation", "dataset": dataset, "metricNames": names}],
            }
        }

    def spend(self, config: Config, candidate: Candidate, rows: int, tokens: Tokens) -> Spend:
        human = _settings(config)
        usd = rows * human.workers_per_row * human.usd_per_task
        return Spend(jobs=jobs_for(rows), calls=0, judge_calls=0, usd=(usd, usd))

    def output_rows(self, config: Config, content: bytes) -> Iterator[OutputRow]:
        methods = {metric.name: metric.rating_method for metric in _settings(config).metrics}
        for number, text in enumerate(content.splitlines(), start=1):
            if not text.strip():
                continue
            try:
                scores = _scores(msgspec.convert(json.loads(text), _Line), methods)
                row = next(super().output_rows(config, text), None)
                if row is None or row.reply is None:
                    raise ValueError("it does not say which prompt and answer were rated")
            except (ValueError, RecursionError) as error:
                raise UnexpectedOutputError(
                    f"Line {number} is not a human job's result as AWS documents it: {error}."
                ) from None
            # The answer that was sent may come back beside the input record and not within it.
            yield replace(row, key=(*row.key[:-1], row.reply.text.strip()), scores=scores)


class _Rating(msgspec.Struct, rename="camel"):
    metric_name: str
    model_response_id: str | int
    result: bool | int | None


class _Content(msgspec.Struct, rename="camel"):
    evaluation_results: dict[str, list[_Rating] | _Rating]


class _WorkerAnswer(msgspec.Struct, rename="camel"):
    answer_content: _Content


class _Result(msgspec.Struct, rename="camel"):
    human_answers: list[_WorkerAnswer] | _WorkerAnswer


class _Line(msgspec.Struct, rename="camel"):
    human_evaluation_result: list[_Result] | _Result


def _scores(line: _Line, methods: Mapping[str, RatingMethod]) -> dict[str, Score]:
    """The mean over the workers who rated. A metric that none of them did is left out, and so unscored."""
    values = defaultdict(list)
    for result in _listed(line.human_evaluation_result):
        for answer in _listed(result.human_answers):
            for metric, value in _ratings(answer, methods).items():
                if value is not None:
                    values[metric].append(value)
    return {
        human_mark(metric).name: Score(fmean(own), f"Rated by {counted(len(own), 'worker')}.")
        for metric, own in values.items()
    }


def _ratings(answer: _WorkerAnswer, methods: Mapping[str, RatingMethod]) -> dict[str, float | None]:
    found: dict[str, float | None] = {}
    for method, ratings in answer.answer_content.evaluation_results.items():
        for rating in _listed(ratings):
            metric = rating.metric_name
            if metric not in methods or methods[metric].lower() != method.lower():
                raise ValueError(f'the job did not ask for "{metric[:63]}" by {method[:63]}')
            if metric in found or str(rating.model_response_id) != "0":
                raise ValueError(f'a worker rated more than the one answer on "{metric}"')
            found[metric] = None if rating.result is None else _value(methods[metric], rating.result)
    return found


def _value(method: RatingMethod, result: int) -> float:
    if method == "ThumbsUpDown" and isinstance(result, bool):
        return float(result)
    if method == "IndividualLikertScale" and not isinstance(result, bool) and 1 <= result <= 5:
        return (result - 1) / 4
    raise ValueError(f"{json.dumps(result)} is no {method} rating")


def _listed[T](given: list[T] | T) -> list[T]:
    return given if isinstance(given, list) else [given]


def _settings(config: Config) -> HumanSettings:
    return config.human or _NO_WORKERS


def _definition(metric: RatedMetric) -> HumanEvaluationCustomMetricTypeDef:
    definition: HumanEvaluationCustomMetricTypeDef = {"name": metric.name, "ratingMethod": metric.rating_method}
    if metric.description:
        definition["description"] = metric.description
    return definition
