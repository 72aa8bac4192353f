"""Reads a CreateEvaluationJob request, and refuses what the service refuses."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.sandbox.bedrock import catalogue, inference_profiles
from orchestrator.sandbox.bedrock.human_jobs import Panel, accept_panel
from orchestrator.sandbox.bedrock.inference_profiles import Invoked
from orchestrator.sandbox.bedrock.job_scores import JUDGE_METRICS, PROGRAMMATIC_METRICS
from orchestrator.sandbox.bedrock.runtime_checks import check_sampling
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http.shapes import validate
from orchestrator.sandbox.http.wire import Call, Json, ServiceError, invalid, not_served
from orchestrator.sandbox.services.iam import allows, trusts

_MOST_PROMPTS = 1000
_TASK_METRICS = {
    "Classification": PROGRAMMATIC_METRICS[:2],
    "Generation": PROGRAMMATIC_METRICS,
    "QuestionAndAnswer": PROGRAMMATIC_METRICS,
    "Summarization": PROGRAMMATIC_METRICS,
}


@dataclass(frozen=True)
class Dataset:
    """One dataset of a job, with its rows."""

    name: str
    task: str
    metrics: list[str]
    rows: list[Json]


@dataclass(frozen=True)
class JobRequest:
    """An accepted request. `source` is the model identifier, or the label of supplied answers."""

    source: str
    generator: Invoked | None
    settings: Json
    judge: str | None
    custom_judge: str | None
    judges: dict[str, Invoked]
    custom_metrics: dict[str, Json]
    datasets: list[Dataset]
    panel: Panel | None

    @property
    def kind(self) -> Literal["programmatic", "judge", "human"]:
        """What scores the answers."""
        return "human" if self.panel else "judge" if self.judges else "programmatic"

    @property
    def models(self) -> list[str]:
        """The base ids of the models that the job calls."""
        targets = filter(None, [self.generator, *self.judges.values()])
        return list(dict.fromkeys(target.model for target in targets))


def split_uri(uri: str) -> tuple[str, str]:
    """The bucket and key of an S3 URI."""
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    return bucket, key


def evaluators(config: Json) -> list[str]:
    """The judges named in an `automated` or a `customMetricConfig` block."""
    models = config.get("evaluatorModelConfig", {}).get("bedrockEvaluatorModels", [])
    return [model["modelIdentifier"] for model in models]


def identifiers(params: Json) -> list[str]:
    """Every model identifier in a request, the model under test first."""
    automated = params["evaluationConfig"].get("automated", {})
    models = params["inferenceConfig"].get("models", [])
    return [
        *(model["bedrockModel"]["modelIdentifier"] for model in models if "bedrockModel" in model),
        *evaluators(automated),
        *evaluators(automated.get("customMetricConfig", {})),
    ]


def accept(cloud: Cloud, call: Call) -> JobRequest:
    """Check the request, its role, its buckets and every row of its datasets."""
    params = call.params
    automated, human = (params["evaluationConfig"].get(kind, {}) for kind in ("automated", "human"))
    if "models" not in params["inferenceConfig"]:
        raise not_served("RAG evaluation jobs")
    if len(params["inferenceConfig"]["models"]) != 1:
        if human:
            raise not_served("human jobs that compare two models")
        raise invalid("An automated evaluation job takes exactly one model.")
    (model,) = params["inferenceConfig"]["models"]
    live = model.get("bedrockModel")
    custom = automated.get("customMetricConfig", {})
    judge, custom_judge = (next(iter(evaluators(each)), None) for each in (automated, custom))
    if not (live or judge or custom_judge or human):
        raise invalid("A precomputed inference source needs an evaluator model.")

    targets = {name: _target(cloud, call.region, name) for name in identifiers(params)}
    for name in filter(None, (judge, custom_judge)):
        if not catalogue.can_judge(targets[name].model):
            raise invalid(f"The model {name} is not supported as an evaluator model.")
    policies = _assume_role(cloud, call)
    for name, target in targets.items():
        context = {"bedrock:InferenceProfileArn": target.arn}
        anything = ["*"] if cloud.script.jobs_need_wide_role else []
        for arn in (target.arn, *target.model_arns, cloud.arn(call.region, "project/default"), *anything):
            if not allows(policies, "bedrock:InvokeModel", arn, context=context):
                raise invalid(f"The role does not have permission to call the model {name}: {arn}")
    output = params["outputDataConfig"]["s3Uri"].rstrip("/")
    _check_access(cloud, call, policies, "s3:PutObject", f"{output}/{params['jobName']}/")
    if panel := accept_panel(cloud, call.region, human, policies) if human else None:
        _check_access(cloud, call, policies, "s3:PutObject", f"{panel.output}/")

    generator = targets[live["modelIdentifier"]] if live else None
    request = JobRequest(
        source=live["modelIdentifier"] if live else model["precomputedInferenceSource"]["inferenceSourceIdentifier"],
        generator=generator,
        settings=_settings(cloud, generator, live.get("inferenceParams", "{}")) if generator else {},
        judge=judge,
        custom_judge=custom_judge,
        judges={name: targets[name] for name in (judge, custom_judge) if name},
        custom_metrics=_custom_metrics(custom),
        datasets=[_dataset(cloud, call, policies, c) for c in (automated or human)["datasetMetricConfigs"]],
        panel=panel,
    )
    if not 0 < (count := sum(len(dataset.rows) for dataset in request.datasets)) <= _MOST_PROMPTS:
        raise invalid(f"The job has {count} prompts. It must have from 1 to {_MOST_PROMPTS}.")
    for dataset in request.datasets:
        _check_metrics(request, dataset)
        for number, row in enumerate(dataset.rows, start=1):
            if problem := _row_problem(request, dataset, row):
                raise invalid(f"Line {number} of the dataset {dataset.name} {problem}.")
    return request


def _target(cloud: Cloud, region: str, identifier: str) -> Invoked:
    try:
        return inference_profiles.resolve(cloud, region, identifier)
    except ServiceError as error:
        raise invalid(str(error)) from error


def _assume_role(cloud: Cloud, call: Call) -> list[Json]:
    arn, account = call.params["roleArn"], cloud.script.account
    if arn.split(":")[4] != account:
        raise ServiceError("AccessDeniedException", "Cross-account pass role is not allowed.")
    role = cloud.moto.role(account, arn.rpartition("/")[2])
    context = {
        "aws:SourceAccount": account,
        "aws:SourceArn": cloud.new_arn(call.region, "evaluation-job"),
    }
    if role is None or not trusts(role.trust, "bedrock.amazonaws.com", context):
        raise invalid(f"Bedrock was denied access when attempting to assume roleArn {arn}.")
    return role.policies


def _check_access(cloud: Cloud, call: Call, policies: Sequence[Json], action: str, uri: str) -> None:
    name, key = split_uri(uri)
    if (bucket := cloud.moto.bucket(name)) is None:
        raise invalid(f"The S3 bucket {name} does not exist.")
    if bucket.region != call.region:
        raise invalid(f"The S3 bucket {name} is not in the job's Region, {call.region}.")
    if not allows(policies, action, f"arn:aws:s3:::{name}/{key}"):
        raise invalid(f"Received an access denied message from S3 for {action} on {uri}.")


def _settings(cloud: Cloud, generator: Invoked, text: str) -> Json:
    try:
        given = json.loads(text)
    except ValueError as error:
        raise invalid(f"inferenceParams is not valid JSON: {error}") from error
    if not isinstance(given, dict) or set(given) - {"inferenceConfig", "additionalModelRequestFields"}:
        raise invalid("inferenceParams takes only inferenceConfig and additionalModelRequestFields.")
    validate("bedrock-runtime", "Converse", {"modelId": generator.model, **given})
    settings: Json = given.get("inferenceConfig", {})
    check_sampling(cloud.script, generator.model, settings)
    return settings


def _custom_metrics(config: Json) -> dict[str, Json]:
    metrics: dict[str, Json] = {}
    for entry in config.get("customMetrics", []):
        definition = entry["customMetricDefinition"]
        name = definition["name"]
        if name in metrics:
            raise invalid(f"The custom metric {name} is defined twice.")
        if "{{prediction}}" not in definition["instructions"]:
            raise invalid(f"The instructions of {name} must hold the variable {{{{prediction}}}}.")
        if len({kind for rating in definition.get("ratingScale", []) for kind in rating["value"]}) > 1:
            raise invalid(f"The rating scale of {name} must be all numbers or all strings.")
        metrics[name] = definition
    return metrics


def _dataset(cloud: Cloud, call: Call, policies: Sequence[Json], config: Json) -> Dataset:
    name = config["dataset"]["name"]
    if "datasetLocation" not in config["dataset"]:
        raise not_served(f"built-in datasets such as {name}")
    uri = config["dataset"]["datasetLocation"]["s3Uri"]
    _check_access(cloud, call, policies, "s3:GetObject", uri)
    if not uri.endswith(".jsonl"):
        raise invalid(f"The dataset {uri} must be a .jsonl file.")
    if (content := cloud.moto.read(*split_uri(uri))) is None:
        raise invalid(f"The dataset {uri} does not exist.")
    try:
        rows = [json.loads(line.decode()) for line in content.splitlines()]
    except ValueError as error:
        raise invalid(f"The dataset {uri} is not valid JSON Lines: {error}") from error
    return Dataset(name, config["taskType"], config["metricNames"], rows)


def _check_metrics(request: JobRequest, dataset: Dataset) -> None:
    offered = _TASK_METRICS.get(dataset.task, ())
    if request.panel:
        if dataset.task not in (*_TASK_METRICS, "Custom"):
            raise invalid(f"A human job cannot have the task type {dataset.task}.")
        offered = tuple(request.panel.methods)
    if request.kind == "judge":
        if dataset.task != "General":
            raise invalid("A job with an evaluator model must have the task type General.")
        offered = (*(JUDGE_METRICS if request.judge else ()), *request.custom_metrics)
    for metric in dataset.metrics:
        if metric not in offered:
            raise invalid(f"The metric {metric} does not exist for the task type {dataset.task}.")


def _row_problem(request: JobRequest, dataset: Dataset, row: Any) -> str | None:
    if not isinstance(row, dict):
        return "is not a JSON object"
    for key in ("prompt", "referenceResponse", "category"):
        if not isinstance(row.get(key, ""), str):
            return f"has a {key} that is not a string"
    if not row.get("prompt", "").strip():
        return "has an empty prompt"
    referenced = {*PROGRAMMATIC_METRICS[:2], *request.custom_metrics}
    if not row.get("referenceResponse") and (
        dataset.task == "QuestionAndAnswer" or referenced.intersection(dataset.metrics)
    ):
        return "has no referenceResponse"
    if request.generator is None:
        match row.get("modelResponses"):
            case [{"response": str(), "modelIdentifier": label}]:
                if label != request.source:
                    return f"has the modelIdentifier {label}, which is not {request.source}"
            case _:
                return "must have exactly one response in modelResponses"
    return None
