"""Bedrock evaluation jobs: the requests that create them, their status, and their output files."""

import json
from dataclasses import dataclass
from typing import Any

from orchestrator.aws.bedrock.profiles import tags_for
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError, with_fix
from orchestrator.aws.storage import Storage
from orchestrator.common.text import digest, slug
from orchestrator.config.config import Candidate, Config
from orchestrator.config.keys.source_keys import CustomMetric
from orchestrator.records.jobs import Job

RUN_TAG = "bedrock-eval:run"
MAX_CONCURRENT_JOBS = 20


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    status: str
    failure: str | None


def job_name(*, evaluation: str, run: str, candidate: str, kind: str, part: int, launch: int) -> str:
    """Valid whatever the user's names are, and the same every time, so that a lost job can be found again."""
    unique = digest([evaluation, run, candidate, kind, part, launch])[:12]
    return f"{slug(evaluation, 16)}-{slug(candidate, 16)}-{kind}-{part}-{unique}"


def answers_label(candidate: str) -> str:
    """Names the harness's answers in a judge job. The dataset and the request must agree on it."""
    return slug(candidate)


def job_request(
    config: Config, job: Job, *, candidate: Candidate, profile_arn: str, dataset_uri: str
) -> dict[str, Any]:
    jobs, judge = config.settings.jobs, config.judge if job.kind == "judge" else None
    automated: dict[str, Any] = {
        "datasetMetricConfigs": [
            {
                "taskType": jobs.programmatic.task_type if jobs and jobs.programmatic and not judge else "General",
                "dataset": {"name": slug(config.settings.name), "datasetLocation": {"s3Uri": dataset_uri}},
                "metricNames": list(config.bedrock_metrics(job.kind)),
            }
        ]
    }
    if judge:
        evaluator = {"bedrockEvaluatorModels": [{"modelIdentifier": judge.model}]}
        if judge.metrics:
            automated["evaluatorModelConfig"] = evaluator
        if judge.custom_metrics:
            definitions = [{"customMetricDefinition": _definition(metric)} for metric in judge.custom_metrics]
            automated["customMetricConfig"] = {"customMetrics": definitions, "evaluatorModelConfig": evaluator}
    if config.judges_harness(job.kind):
        model = {"precomputedInferenceSource": {"inferenceSourceIdentifier": answers_label(candidate.name)}}
    else:
        model = {"bedrockModel": {"modelIdentifier": profile_arn, "inferenceParams": json.dumps(candidate.inference)}}
    return {
        "jobName": job.name,
        "clientRequestToken": job.name,
        "roleArn": config.aws.role_arn,
        "applicationType": "ModelEvaluation",
        "evaluationConfig": {"automated": automated},
        "inferenceConfig": {"models": [model]},
        "outputDataConfig": {"s3Uri": job.output_uri},
        "jobTags": [*tags_for(config, candidate.name), {"key": RUN_TAG, "value": job.run}],
        **({"customerEncryptionKeyId": config.aws.kms_key_arn} if config.aws.kms_key_arn else {}),
    }


def create_job(aws: Aws, request: dict[str, Any]) -> str:
    """The job's ARN. If an earlier try went through unseen, that job's."""
    try:
        return str(aws.call("bedrock", "CreateEvaluationJob", **request)["jobArn"])
    except AwsError:
        if arn := find_job(aws, request["jobName"]):
            return arn
        raise


def find_job(aws: Aws, name: str) -> str | None:
    found = aws.listed("bedrock", "ListEvaluationJobs", "jobSummaries", nameContains=name)
    return next((summary["jobArn"] for summary in found if summary["jobName"] == name), None)


def job_status(aws: Aws, arn: str) -> JobStatus:
    reply = aws.call("bedrock", "GetEvaluationJob", jobIdentifier=arn)
    return JobStatus(status=reply["status"], failure=with_fix(" ".join(reply.get("failureMessages", ()))) or None)


def stop_job(aws: Aws, arn: str) -> JobStatus:
    """Stop a job if it is running; its status afterwards. One that ends meanwhile is no error."""
    if (before := job_status(aws, arn)).status != "InProgress":
        return before
    try:
        aws.call("bedrock", "StopEvaluationJob", jobIdentifier=arn)
    except AwsError:
        if job_status(aws, arn).status == "InProgress":
            raise
    return job_status(aws, arn)


def job_outputs(aws: Aws, job: Job) -> dict[str, bytes]:
    """Every result file of a job, by URI. Their path holds parts that cannot be predicted, so it is listed."""
    bucket, _, folder = (job.output_uri or "").removeprefix("s3://").partition("/")
    storage = Storage(aws=aws, bucket=bucket, prefix=f"{folder}{job.name}/{(job.arn or '').rpartition('/')[2]}/")
    keys = [key for key in storage.keys(storage.prefix) if key.endswith("_output.jsonl")]
    return {storage.uri(key): storage.get(key) for key in keys}


def _definition(metric: CustomMetric) -> dict[str, Any]:
    """Bedrock rescales ratings to 0-1 by a rule that it does not publish. An even 0-1 scale survives any."""
    top = len(metric.scale) - 1
    scale = [{"definition": text, "value": {"floatValue": step / top}} for step, text in enumerate(metric.scale)]
    return {"name": metric.name, "instructions": metric.instructions, "ratingScale": scale}
