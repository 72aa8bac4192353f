"""Takes each request to whoever serves it, after the service model and the script have had a say."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from urllib.parse import parse_qsl, urlencode, urlsplit

from orchestrator.sandbox.bedrock import (
    catalogue,
    guardrails,
    inference_profiles,
    job_checks,
    job_lifecycle,
    model_access,
    prompt_management,
    runtime,
    tags,
)
from orchestrator.sandbox.cloud import Cloud
from orchestrator.sandbox.http import shapes
from orchestrator.sandbox.http.request_log import Request
from orchestrator.sandbox.http.wire import (
    Call,
    HttpRequest,
    HttpResponse,
    Json,
    ServiceError,
    json_response,
    not_served,
)
from orchestrator.sandbox.metering import bedrock_metrics, billing, log_delivery, service_quotas
from orchestrator.sandbox.services import identity, moto_host, work_teams

_OPERATIONS: dict[str, dict[str, Callable[[Cloud, Call], Json | HttpResponse]]] = {
    "bedrock": {
        "BatchDeleteEvaluationJob": job_lifecycle.batch_delete_evaluation_job,
        "CreateEvaluationJob": job_lifecycle.create_evaluation_job,
        "CreateInferenceProfile": inference_profiles.create_inference_profile,
        "DeleteInferenceProfile": inference_profiles.delete_inference_profile,
        "DeleteModelInvocationLoggingConfiguration": log_delivery.delete_configuration,
        "GetAccountDataRetention": model_access.get_account_data_retention,
        "GetEvaluationJob": job_lifecycle.get_evaluation_job,
        "GetFoundationModel": catalogue.get_foundation_model,
        "GetFoundationModelAvailability": catalogue.get_foundation_model_availability,
        "GetGuardrail": guardrails.get_guardrail,
        "GetInferenceProfile": inference_profiles.get_inference_profile,
        "GetModelInvocationLoggingConfiguration": log_delivery.get_configuration,
        "GetUseCaseForModelAccess": model_access.get_use_case,
        "ListEvaluationJobs": job_lifecycle.list_evaluation_jobs,
        "ListFoundationModels": catalogue.list_foundation_models,
        "ListInferenceProfiles": inference_profiles.list_inference_profiles,
        "ListTagsForResource": tags.list_tags_for_resource,
        "PutModelInvocationLoggingConfiguration": log_delivery.put_configuration,
        "StopEvaluationJob": job_lifecycle.stop_evaluation_job,
        "TagResource": tags.tag_resource,
        "UntagResource": tags.untag_resource,
    },
    "bedrock-agent": {"GetPrompt": prompt_management.get_prompt},
    "bedrock-runtime": {
        "Converse": runtime.converse,
        "ConverseStream": runtime.converse,
        "CountTokens": runtime.count_tokens,
    },
    "ce": {
        "GetCostAndUsage": billing.get_cost_and_usage,
        "ListCostAllocationTags": billing.list_cost_allocation_tags,
        "UpdateCostAllocationTagsStatus": billing.update_cost_allocation_tags_status,
    },
    "cloudwatch": {"GetMetricData": bedrock_metrics.get_metric_data, "ListMetrics": bedrock_metrics.list_metrics},
    "logs": {"FilterLogEvents": log_delivery.filter_log_events},
    "sagemaker": {"DescribeFlowDefinition": work_teams.describe_flow_definition},
    "service-quotas": {
        "GetAWSDefaultServiceQuota": service_quotas.get_quota,
        "GetServiceQuota": service_quotas.get_quota,
        "ListAWSDefaultServiceQuotas": service_quotas.list_quotas,
        "ListServiceQuotas": service_quotas.list_quotas,
    },
}
_SCOPE = re.compile(r"Credential=[^/]*/\d+/([^/]+)/([^/]+)/aws4_request")
_SIGNING_NAMES = {"monitoring": "cloudwatch", "servicequotas": "service-quotas"}
_MODEL_PARAMS = ("modelId", "modelIdentifier", "inferenceProfileIdentifier")


def answer(cloud: Cloud, http: HttpRequest) -> tuple[HttpResponse, Request]:
    """The response to a request, and the record of both."""
    at = time.time()
    region, service = _scope(http)
    call = Call(service, http.method, region, {})
    bucket, key = moto_host.s3_location(http.target) if service == "s3" else ("", "")
    models: list[str] = []
    prompt = ""
    try:
        call = _parse(call, http)
        if call.operation in _OPERATIONS.get(service, {}):
            shapes.validate(service, call.operation, call.params)
            models = _models(cloud, call)
        if call.operation in runtime.OPERATIONS:
            prompt = runtime.prompt_of(call.params)
        faults = cloud.matcher.faults.acting(
            models,
            prompt,
            lambda rule: (
                rule.service in ("", service) and fnmatchcase(call.operation, rule.operation) and rule.key in key
            ),
        )
        if faults and not faults[0].lose_reply:
            raise ServiceError(faults[0].code, faults[0].message, faults[0].status)
        response = _serve(cloud, call, http)
        if faults:
            response = HttpResponse(drop=True, fault="lose_reply")
    except ServiceError as error:
        if call.operation in runtime.OPERATIONS:
            runtime.record_failure(cloud, call, error)
        response = error.response(service)
    except Exception as error:  # a 500 would be retried, and hide the sandbox's own fault
        response = ServiceError("SandboxError", f"The sandbox failed: {error!r}").response(service)

    record = Request(
        service=service,
        operation=call.operation,
        region=region,
        status=0 if response.drop and response.chunks is None else response.status,
        at=at,
        fault=response.fault,
        model=models[0] if models else "",
        bucket=bucket,
        key=key,
        prompt=prompt,
        params=call.params,
    )
    headers = {**response.headers, "x-amzn-requestid": call.request_id}
    return replace(response, headers=headers), record


def _scope(http: HttpRequest) -> tuple[str, str]:
    """The Region and the service for which a request was signed. Signatures are not verified."""
    if not (scope := _SCOPE.search(http.headers.get("authorization", ""))):
        return "", ""
    region, name = scope.groups()
    if name == "bedrock" and http.target.startswith("/model/"):
        return region, "bedrock-runtime"
    if name == "bedrock" and http.target.startswith("/prompts/"):
        return region, "bedrock-agent"
    return region, _SIGNING_NAMES.get(name, name)


def _parse(call: Call, http: HttpRequest) -> Call:
    if not call.service:
        raise ServiceError("MissingAuthenticationToken", "Sign requests with AWS Signature V4.", 403)
    if call.service in ("bedrock", "bedrock-agent", "bedrock-runtime", "scheduler"):
        operation, params = shapes.parse_rest(call.service, http)
    elif call.service == "s3":
        operation = moto_host.s3_operation(http)
        params = dict(parse_qsl(urlsplit(http.target).query))
    elif "x-amz-target" in http.headers:
        operation = http.headers["x-amz-target"].rpartition(".")[2]
        params = {} if "content-encoding" in http.headers else shapes.json_body(http)
    else:
        params = dict(parse_qsl(http.body.decode(errors="replace")))
        operation = params.pop("Action", f"{http.method} {http.target}")
    if call.service == "cloudwatch" and "x-amz-target" not in http.headers:
        raise not_served("CloudWatch's query or CBOR protocols; upgrade botocore")
    return replace(call, operation=operation, params=params)


def _models(cloud: Cloud, call: Call) -> list[str]:
    """The base ids of the models that a request concerns."""
    params = call.params
    if "jobIdentifier" in params:
        return list((cloud.store.get("job", params["jobIdentifier"]) or {}).get("models", []))
    if call.operation == "CreateEvaluationJob":
        named = job_checks.identifiers(params)
    elif call.operation == "CreateInferenceProfile":
        named = [params["modelSource"]["copyFrom"]]
    else:
        named = [params[name] for name in _MODEL_PARAMS if name in params]
    return [inference_profiles.base_model(cloud, identifier) for identifier in named]


def _serve(cloud: Cloud, call: Call, http: HttpRequest) -> HttpResponse:
    if call.service != "bedrock-runtime":
        job_lifecycle.settle(cloud)
    if "EvaluationJob" in call.operation:
        model_access.check_region_has_jobs(call.region)
    if handler := _OPERATIONS.get(call.service, {}).get(call.operation):
        result = handler(cloud, call)
        if isinstance(result, HttpResponse):
            return result
        route: Json = dict(shapes.operation_model(call.service, call.operation).http)
        return json_response(result, status=route.get("responseCode", 200))
    if call.operation == "GetCallerIdentity":
        return identity.get_caller_identity(cloud)
    if call.service not in moto_host.SERVICES:
        raise not_served(f"{call.service} {call.operation}")
    if call.operation == "Subscribe" and call.params.get("Protocol") in ("http", "https"):
        raise not_served("HTTP subscriptions, since moto would call their endpoints")
    if call.service == "s3":
        http = _prepare_s3(cloud, call, http)
    return cloud.moto.serve(call.service, call.operation, cloud.script.account, http)


def _prepare_s3(cloud: Cloud, call: Call, http: HttpRequest) -> HttpRequest:
    """Do what moto does not: deliver logs, check the bucket's owner and keep pages small."""
    log_delivery.deliver(cloud)
    if expected := http.headers.get("x-amz-expected-bucket-owner"):
        bucket = cloud.moto.bucket(moto_host.s3_location(http.target)[0])
        if bucket and bucket.owner != expected:
            raise ServiceError("AccessDenied", "Access Denied")
    if (size := cloud.script.page_size) and call.operation.startswith("ListObject"):
        query = call.params | {"max-keys": min(size, int(call.params.get("max-keys", size)))}
        if call.operation == "ListObjectVersions":
            query["versions"] = ""
        return replace(http, target=f"{urlsplit(http.target).path}?{urlencode(query)}")
    return http
