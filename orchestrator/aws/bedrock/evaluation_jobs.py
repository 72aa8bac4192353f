"""Bedrock evaluation jobs: the requests that create them, their status, and their output files."""

import json
import re
from dataclasses import dataclass

lazy from types_boto3_bedrock.type_defs import (
    CreateEvaluationJobRequestTypeDef,
    EvaluationConfigTypeDef,
    EvaluationModelConfigTypeDef,
)

from orchestrator.aws.bedrock.profiles import tags_for
from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import AwsError, with_fix
from orchestrator.aws.storage import Storage
from orchestrator.common.errors import InputError
from orchestrator.common.text import digest, slug
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.records.jobs import Job

RUN_TAG = "bedrock-eval:run"
MAX_CONCURRENT_JOBS = 20
MAX_CONCURRENT_HUMAN_JOBS = 10
DOCUMENTED_PROMPT_BYTES = 4096

_JOB_ARN = re.compile(r"arn:[^:]+:bedrock:(?P<region>[a-z0-9-]+):(?P<account>\d{12}):evaluation-job/[a-z0-9]{12}")
_NOT_IN_REGION = "not authorized to invoke this API operation"


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    status: str
    failure: str | None


def job_name(
    *, evaluation: str, run: str, candidate: str, kind: str, part: int, launch: int, dataset: bytes | None = None
) -> str:
    """Valid whatever the user's names are, and the same every time, so that a lost job can be found again.

    Give the `dataset` where the rest does not determine it.
    """
    unique = digest([evaluation, run, candidate, kind, part, launch, *([dataset] if dataset else [])])[:12]
    return f"{slug(evaluation, 16)}-{slug(candidate, 16)}-{kind}-{part}-{unique}"


def answers_label(candidate: str) -> str:
    """Names the harness's answers in a judge job. The dataset and the request must agree on it."""
    return slug(candidate)


def job_request(
    config: Config,
    job: Job,
    *,
    candidate: Candidate,
    profile_arn: str | None,
    evaluation_config: EvaluationConfigTypeDef,
) -> CreateEvaluationJobRequestTypeDef:
    """Without `profile_arn`, the dataset holds the answers."""
    model: EvaluationModelConfigTypeDef
    if profile_arn is None:
        model = {"precomputedInferenceSource": {"inferenceSourceIdentifier": answers_label(candidate.name)}}
    else:
        model = {"bedrockModel": {"modelIdentifier": profile_arn, "inferenceParams": json.dumps(candidate.inference)}}
    request: CreateEvaluationJobRequestTypeDef = {
        "jobName": job.name,
        "clientRequestToken": job.name,
        "roleArn": config.aws.role_arn or "",
        "applicationType": "ModelEvaluation",
        "evaluationConfig": evaluation_config,
        "inferenceConfig": {"models": [model]},
        "outputDataConfig": {"s3Uri": job.output_uri or ""},
        "jobTags": [*tags_for(config, candidate.name), {"key": RUN_TAG, "value": job.run}],
    }
    if config.aws.kms_key_arn:
        request["customerEncryptionKeyId"] = config.aws.kms_key_arn
    return request


def region_has_jobs(aws: Aws) -> bool:
    """AWS keeps no current list of the Regions that have them, so it is asked. Raises if it will not say."""
    try:
        aws.bedrock.list_evaluation_jobs(maxResults=1)
    except AwsError as error:
        if error.code.startswith("UnknownOperation") or _NOT_IN_REGION in error.message:
            return False
        raise
    return True


def any_job_running(aws: Aws) -> bool:
    """Anyone's, in this account and Region."""
    listing = pages(aws.bedrock.list_evaluation_jobs, statusEquals="InProgress")
    return any(page.get("jobSummaries") for page in listing)


def create_job(aws: Aws, request: CreateEvaluationJobRequestTypeDef) -> str:
    """The job's ARN. If an earlier try went through unseen, that job's."""
    try:
        return aws.bedrock.create_evaluation_job(**request)["jobArn"]
    except AwsError:
        if arn := find_job(aws, request["jobName"]):
            return arn
        raise


def find_job(aws: Aws, name: str) -> str | None:
    found = (
        job
        for page in pages(aws.bedrock.list_evaluation_jobs, nameContains=name)
        for job in page.get("jobSummaries", ())
    )
    return next((summary["jobArn"] for summary in found if summary["jobName"] == name), None)


def job_status(aws: Aws, arn: str) -> JobStatus:
    reply = aws.bedrock.get_evaluation_job(jobIdentifier=arn)
    return JobStatus(status=reply["status"], failure=with_fix(" ".join(reply.get("failureMessages", ()))) or None)


def stop_job(aws: Aws, arn: str) -> JobStatus:
    """Stop a job if it is running; its status afterwards. One that ends meanwhile is no error."""
    if (before := job_status(aws, arn)).status != "InProgress":
        return before
    try:
        aws.bedrock.stop_evaluation_job(jobIdentifier=arn)
    except AwsError:
        if job_status(aws, arn).status == "InProgress":
            raise
    return job_status(aws, arn)


def job_outputs(aws: Aws, job: Job) -> dict[str, bytes]:
    return _outputs(aws, job.output_uri or "", job.name, job.arn or "")


def finished_job_outputs(aws: Aws, arn: str) -> dict[str, bytes]:
    """Those of any job in this account, in the Region that its ARN names."""
    if (parts := _JOB_ARN.fullmatch(arn)) is None:
        raise InputError("that is no ARN such as arn:aws:bedrock:us-east-1:111122223333:evaluation-job/abcdef123456.")
    if parts["account"] != aws.identity.account:
        raise InputError(
            f"that job is in account {parts['account']}, and this run in {aws.identity.account}. "
            "Download its output file, and name that."
        )
    there = Aws(aws.session, parts["region"])
    job = there.bedrock.get_evaluation_job(jobIdentifier=arn)
    if job["status"] != "Completed":
        raise InputError(f"that job is {job['status']}, and only a Completed one has results.")
    uri = job["outputDataConfig"]["s3Uri"]
    if not (outputs := _outputs(there, f"{uri.rstrip('/')}/", job["jobName"], arn)):
        raise InputError(f"{uri} holds no result of that job. If it was moved, download it and name the file.")
    return outputs


def _outputs(aws: Aws, uri: str, name: str, arn: str) -> dict[str, bytes]:
    """Every result file of a job, by URI. Their path holds parts that cannot be predicted, so it is listed."""
    bucket, _, folder = uri.removeprefix("s3://").partition("/")
    storage = Storage(aws=aws, bucket=bucket, prefix=f"{folder}{name}/{arn.rpartition('/')[2]}/")
    keys = [key for key in storage.keys(storage.prefix) if key.endswith("_output.jsonl")]
    return {storage.uri(key): storage.get(key) for key in keys}
