"""The job in which a model judges each answer."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

lazy from types_boto3_bedrock.type_defs import (
    AutomatedEvaluationConfigTypeDef,
    BedrockEvaluatorModelTypeDef,
    CustomMetricDefinitionTypeDef,
    EvaluationConfigTypeDef,
    EvaluationDatasetTypeDef,
)

from orchestrator.aws.bedrock.profiles import base_model
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.config.keys.source_keys import CustomMetric, JudgeSettings
from orchestrator.metrics.marked_metrics import judge_mark
from orchestrator.metrics.metric import Metric
from orchestrator.planning.spend import Spend, estimate_spend
from orchestrator.records.results.plan import Tokens
from orchestrator.sources.jobs.job_source import JobSource, jobs_for

_NO_JUDGE = JudgeSettings(model="")


class JudgeJob(JobSource):
    name, label = "judge", "judge job"
    is_judge = takes_answers = True

    def serves(self, config: Config, candidate: str) -> bool:
        return self.runs_models(config)

    def runs_models(self, config: Config) -> bool:
        return config.judge is not None

    def terms(self, config: Config) -> JudgeSettings | None:
        """Prices are not among them."""
        return config.judge and replace(config.judge, usd_per_million=None)

    def borrows_answers(self, config: Config, candidate: str) -> bool:
        return (
            _settings(config).answers == "harness"
            or bool(config.candidate(candidate).beyond_one_text)
            or candidate not in config.models
        )

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        custom = _settings(config).custom_metrics
        blind = {judge_mark(metric.name).name for metric in custom if "{{ground_truth}}" not in metric.instructions}
        return tuple(replace(m, reads_truth=False) if m.name in blind else m for m in super().metrics(config))

    def bedrock_metrics(self, config: Config) -> tuple[str, ...]:
        judge = _settings(config)
        return (*judge.metrics, *(metric.name for metric in judge.custom_metrics))

    def scoring_models(self, config: Config) -> Collection[str]:
        return [base_model(_settings(config).model)]

    def evaluation_config(self, config: Config, dataset: EvaluationDatasetTypeDef) -> EvaluationConfigTypeDef:
        judge = _settings(config)
        # The service model, and so its stubs, lack the task type that judge jobs need.
        task: Any = "General"
        automated: AutomatedEvaluationConfigTypeDef = {
            "datasetMetricConfigs": [
                {"taskType": task, "dataset": dataset, "metricNames": list(self.bedrock_metrics(config))}
            ]
        }
        judges: list[BedrockEvaluatorModelTypeDef] = [{"modelIdentifier": judge.model}]
        if judge.metrics:
            automated["evaluatorModelConfig"] = {"bedrockEvaluatorModels": judges}
        if judge.custom_metrics:
            automated["customMetricConfig"] = {
                "customMetrics": [{"customMetricDefinition": _definition(metric)} for metric in judge.custom_metrics],
                "evaluatorModelConfig": {"bedrockEvaluatorModels": judges},
            }
        return {"automated": automated}

    def spend(self, config: Config, candidate: Candidate, rows: int, tokens: Tokens) -> Spend:
        return estimate_spend(
            candidate,
            tokens,
            calls=0 if self.borrows_answers(config, candidate.name) else rows,
            jobs=jobs_for(rows),
            judge_calls=rows * len(self.bedrock_metrics(config)),
            judge=_settings(config).usd_per_million,
        )


def _settings(config: Config) -> JudgeSettings:
    return config.judge or _NO_JUDGE


def _definition(metric: CustomMetric) -> CustomMetricDefinitionTypeDef:
    """Bedrock rescales ratings to 0-1 by a rule that it does not publish. An even 0-1 scale survives any."""
    top = len(metric.scale) - 1
    return {
        "name": metric.name,
        "instructions": metric.instructions,
        "ratingScale": [
            {"definition": text, "value": {"floatValue": step / top}} for step, text in enumerate(metric.scale)
        ],
    }
