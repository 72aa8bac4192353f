"""The life of an evaluation job.

A job's results are worked out when it is created and held back until its time is up, so a process
that has neither the lessons nor the script can still see it through.
"""

import time
from datetime import datetime

from orchestrator.sandbox.bedrock import human_jobs, tags
from orchestrator.sandbox.bedrock.job_checks import JobRequest, accept, evaluators, split_uri
from orchestrator.sandbox.bedrock.job_results import Outputs, evaluate
from orchestrator.sandbox.cloud import Cloud, region_of
from orchestrator.sandbox.http.wire import Call, Json, ServiceError, iso, not_found
from orchestrator.sandbox.metering import invocations
from orchestrator.sandbox.rule_matching import first
from orchestrator.sandbox.script import THROTTLED_JOB

_MARKER = "amazon-bedrock-evaluations-permission-check"
_NOT_ECHOED = ("clientRequestToken", "jobTags")


def create_evaluation_job(cloud: Cloud, call: Call) -> Json:
    """CreateEvaluationJob. A repeated token returns the first job, whatever else has changed."""
    store, params = cloud.store, call.params
    token = f"{call.region} job {params.get('clientRequestToken', call.request_id)}"
    if earlier := store.get("token", token):
        return earlier
    request = accept(cloud, call)
    prompts = "\n".join(row["prompt"] for dataset in request.datasets for row in dataset.rows)
    rules = cloud.matcher.jobs.acting(request.models, prompts, lambda rule: rule.kind in (None, request.kind))
    failure = first((rule.failure for rule in rules), None)
    outputs = Outputs() if failure else evaluate(cloud, request, rules)  # slow, so not under the lock

    with store.exclusive():
        if rival := store.get("token", token):
            return rival
        settle(cloud)
        running = _check_room(cloud, call)
        failure = failure or _throttling(cloud, request, running)
        if failure == THROTTLED_JOB:
            failure += f" {request.models[0]}"
        arn, now = cloud.new_arn(call.region, "evaluation-job"), time.time()
        job = {
            "request": {key: value for key, value in params.items() if key not in _NOT_ECHOED},
            "models": request.models,
            "status": "InProgress",
            "failure": failure,
            "created": now,
            "modified": now,
            "ends": now + first((rule.seconds for rule in rules), cloud.script.job_seconds),
            "stop_seconds": first((rule.stop_seconds for rule in rules), 0.0),
        }
        store.put("job", arn, job)
        store.put("running", arn, {"ends": job["ends"]})
        store.put("held outputs", arn, vars(outputs))
        store.put("token", token, {"jobArn": arn})
        tags.add(cloud, arn, params.get("jobTags", []))
        _write(cloud, job, _MARKER, "")
        return {"jobArn": arn}


def get_evaluation_job(cloud: Cloud, call: Call) -> Json:
    arn = call.params["jobIdentifier"]
    job = _job(cloud, call.region, arn)
    failed = {"failureMessages": [job["failure"]]} if job["status"] == "Failed" else {}
    return {**_common(arn, job), **job["request"], "lastModifiedTime": iso(job["modified"]), **failed}


def list_evaluation_jobs(cloud: Cloud, call: Call) -> Json:
    """ListEvaluationJobs, newest first unless asked otherwise."""
    params = call.params
    after, before = (
        datetime.fromisoformat(params[key]).timestamp() if key in params else default
        for key, default in (("creationTimeAfter", 0.0), ("creationTimeBefore", float("inf")))
    )
    found = [
        _summary(arn, job)
        for arn, job in _jobs_in(cloud, call.region).items()
        if params.get("nameContains", "") in job["request"]["jobName"]
        and params.get("statusEquals") in (None, job["status"])
        and params.get("applicationTypeEquals") != "RagEvaluation"
        and after < job["created"] < before
    ]
    if params.get("sortOrder") != "Ascending":
        found.reverse()
    page, more = cloud.page(call, found, token="nextToken", limit="maxResults")
    return {"jobSummaries": page, **more}


def stop_evaluation_job(cloud: Cloud, call: Call) -> Json:
    arn = call.params["jobIdentifier"]
    with cloud.store.exclusive():
        job = _job(cloud, call.region, arn)
        if job["status"] != "InProgress":
            raise ServiceError("ConflictException", f"The job is {job['status']} and cannot be stopped.")
        now = time.time()
        _end_at(cloud, arn, job | {"status": "Stopping", "modified": now}, now + job["stop_seconds"])
    return {}


def batch_delete_evaluation_job(cloud: Cloud, call: Call) -> Json:
    """BatchDeleteEvaluationJob. The jobs' files stay in S3."""
    deleted, errors = [], []
    with cloud.store.exclusive():
        for arn in call.params["jobIdentifiers"]:
            job = cloud.store.get("job", arn)
            if job is None or region_of(arn) != call.region:
                errors.append({"jobIdentifier": arn, "code": "404", "message": "No such job."})
            elif cloud.store.get("running", arn):
                errors.append({"jobIdentifier": arn, "code": "400", "message": "The job is running."})
            else:
                cloud.store.delete("job", arn)
                cloud.store.delete("tags", arn)
                deleted.append({"jobIdentifier": arn, "jobStatus": "Deleting"})
    return {"evaluationJobs": deleted, "errors": errors}


def settle(cloud: Cloud) -> None:
    """End each job whose time is up."""
    with cloud.store.exclusive():
        for arn, running in cloud.store.all("running").items():
            if running["ends"] <= time.time():
                _finish(cloud, arn)


def finish_all(cloud: Cloud) -> None:
    """End every running job now, as it would have ended later."""
    with cloud.store.exclusive():
        for arn in cloud.store.all("running"):
            job = _job(cloud, region_of(arn), arn)
            _end_at(cloud, arn, job, min(job["ends"], time.time()))
        settle(cloud)


def most_at_once(cloud: Cloud, model: str) -> int:
    """The most jobs that ever ran together on any one model whose base id contains `model`."""
    jobs = cloud.store.all("job").values()
    return max(
        (
            sum(
                used in other["models"] and (other is job or other["created"] <= job["created"] < other["ends"])
                for other in jobs
            )
            for job in jobs
            for used in job["models"]
            if model in used
        ),
        default=0,
    )


def _jobs_in(cloud: Cloud, region: str) -> dict[str, Json]:
    return {arn: job for arn, job in cloud.store.all("job").items() if region_of(arn) == region}


def _job(cloud: Cloud, region: str, arn: str) -> Json:
    if (job := cloud.store.get("job", arn)) is None or region_of(arn) != region:
        raise not_found(f"The evaluation job {arn} was not found.")
    return job


def _check_room(cloud: Cloud, call: Call) -> list[Json]:
    """Refuse a used name or one job too many, and return the Region's running jobs."""
    jobs, name = _jobs_in(cloud, call.region).values(), call.params["jobName"]
    if any(job["request"]["jobName"] == name for job in jobs):
        raise ServiceError("ConflictException", f"An evaluation job named {name} already exists.")
    running = [job for job in jobs if job["status"] in ("InProgress", "Stopping")]
    human = "human" in call.params["evaluationConfig"]
    kind, most = ("human", human_jobs.MOST_RUNNING) if human else ("automatic", cloud.script.most_running_jobs)
    if sum(_is_human(job) == human for job in running) >= most:
        message = f"At most {most} {kind} evaluation jobs may run at once."
        raise ServiceError("ServiceQuotaExceededException", message)
    return running


def _is_human(job: Json) -> bool:
    return "human" in job["request"]["evaluationConfig"]


def _throttling(cloud: Cloud, request: JobRequest, running: list[Json]) -> str | None:
    for model in request.models:
        quota = cloud.script.quota(model)
        shared = any(model in job["models"] for job in running)
        if 0 in (quota.tokens, quota.requests) or (shared and cloud.script.fail_concurrent_jobs):
            return f"{THROTTLED_JOB} {model}"
    return None


def _end_at(cloud: Cloud, arn: str, job: Json, moment: float) -> None:
    cloud.store.put("job", arn, job | {"ends": moment})
    cloud.store.put("running", arn, {"ends": moment})


def _finish(cloud: Cloud, arn: str) -> None:
    job = _job(cloud, region_of(arn), arn)
    outputs = Outputs(**cloud.store.get("held outputs", arn) or {})
    if job["status"] == "Stopping":
        job["status"] = "Stopped"
    elif job["failure"]:
        job["status"] = "Failed"
    elif not all(_write(cloud, job, f"{arn[-12:]}/{k}", v) for k, v in outputs.files.items()):
        job |= {"status": "Failed", "failure": "The output bucket does not exist."}
    else:
        job["status"] = "Completed"
        step = (job["ends"] - job["created"]) / (len(outputs.invocations) + 1)
        for number, fields in enumerate(outputs.invocations, start=1):
            at = job["created"] + number * step
            invocations.record(
                cloud, invocations.Invocation(at=at, region=region_of(arn), operation="Converse", **fields)
            )
    cloud.store.put("job", arn, job | {"modified": job["ends"]})
    cloud.store.delete("running", arn)
    cloud.store.delete("held outputs", arn)


def _write(cloud: Cloud, job: Json, key: str, text: str) -> bool:
    request = job["request"]
    output = request["outputDataConfig"]["s3Uri"].rstrip("/")
    return cloud.moto.write(*split_uri(f"{output}/{request['jobName']}/{key}"), text.encode())


def _common(arn: str, job: Json) -> Json:
    return {
        "jobArn": arn,
        "jobName": job["request"]["jobName"],
        "status": job["status"],
        "jobType": "Human" if _is_human(job) else "Automated",
        "applicationType": "ModelEvaluation",
        "creationTime": iso(job["created"]),
    }


def _summary(arn: str, job: Json) -> Json:
    (config,) = job["request"]["evaluationConfig"].values()
    (model,) = job["request"]["inferenceConfig"]["models"]
    if "bedrockModel" in model:
        sources = {"bedrockModelIdentifiers": [model["bedrockModel"]["modelIdentifier"]]}
    else:
        label = model["precomputedInferenceSource"]["inferenceSourceIdentifier"]
        sources = {"precomputedInferenceSourceIdentifiers": [label]}
    return _common(arn, job) | {
        "evaluationTaskTypes": [each["taskType"] for each in config["datasetMetricConfigs"]],
        "modelIdentifiers": sources.get("bedrockModelIdentifiers", []),
        "inferenceConfigSummary": {"modelConfigSummary": sources},
        "evaluatorModelIdentifiers": evaluators(config),
        "customMetricsEvaluatorModelIdentifiers": evaluators(config.get("customMetricConfig", {})),
    }
