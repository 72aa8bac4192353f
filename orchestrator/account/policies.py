"""The IAM policies: of Bedrock's role, of the caller, and of the schedule's two roles.

A resource is `*` only where the action takes none, or where AWS is reported to refuse anything narrower.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from orchestrator.account.scope import Scope
from orchestrator.aws.ownership import own_tag, resource_name
from orchestrator.aws.roles import BEDROCK

Json = dict[str, Any]

SAGEMAKER = "sagemaker.amazonaws.com"
SCHEDULER = "scheduler.amazonaws.com"


def trust_policy(scope: Scope, service: str, source: str | None = None) -> Json:
    """Only that service, acting for this account, and where it is known to say so, for that resource."""
    condition = {"StringEquals": {"aws:SourceAccount": scope.identity.account}}
    if source:
        condition["ArnLike"] = {"aws:SourceArn": source}
    return policy(
        [{"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole", "Condition": condition}]
    )


def jobs_policy(scope: Scope) -> Json:
    """For the role that Bedrock assumes. It sees the jobs' files, and not the stored state beside them."""
    models, own = _models(scope), scope.arn("bedrock", "application-inference-profile/*")
    narrow = [*models, own, scope.project, scope.arn("bedrock", "model-invocation-job/*")]
    batches = "CreateModelInvocationJob StopModelInvocationJob"
    return policy(
        [
            _allow("Files", "s3", "GetObject PutObject AbortMultipartUpload", f"{scope.folder}jobs/*"),
            _allow("Bucket", "s3", "ListBucket GetBucketLocation ListBucketMultipartUploads", scope.s3(scope.bucket)),
            _allow(
                "Models",
                "bedrock",
                f"InvokeModel InvokeModelWithResponseStream GetInferenceProfile {batches}",
                "*" if scope.config.aws.wide_jobs_role else narrow,
            ),
            _allow("Profiles", "bedrock", "ListInferenceProfiles", "*"),
            *_work_team(scope),
            *_key(scope),
        ]
    )


def caller_policy(scope: Scope) -> Json:
    """For every command but deploying and deleting the stack, which makes roles and so is an administrator's."""
    return policy([*_running(scope), *_inspecting(scope), *_cleaning(scope), *_scheduling(scope)])


def step_policy(scope: Scope) -> Json:
    """For the pipeline and its processing step, which does all that `run` does."""
    schedule, group = scope.config.settings.schedule, scope.arn("logs", "log-group:/aws/sagemaker/ProcessingJobs")
    topic = schedule.topic_arn if schedule else None
    return policy(
        [
            *_running(scope),
            _allow(
                "Processing",
                "sagemaker",
                "CreateProcessingJob DescribeProcessingJob StopProcessingJob AddTags ListTags",
                scope.arn("sagemaker", "processing-job/pipelines-*"),
            ),
            _pass("PassItself", [scope.role("step")], SAGEMAKER),
            _allow("Logs", "logs", "CreateLogGroup CreateLogStream DescribeLogStreams PutLogEvents", f"{group}:*"),
            _allow("Registry", "ecr", "GetAuthorizationToken", "*"),
            # The stock image is in an account of AWS's that differs by Region.
            _allow(
                "Image",
                "ecr",
                "BatchCheckLayerAvailability BatchGetImage GetDownloadUrlForLayer",
                f"arn:{scope.identity.partition}:ecr:{scope.config.aws.region}:*:repository/*",
            ),
            *([_allow("Notify", "sns", "Publish", topic)] if topic else []),
        ]
    )


def trigger_policy(scope: Scope) -> Json:
    return policy([_allow("Start", "sagemaker", "StartPipelineExecution", scope.pipeline)])


def policy(statements: Iterable[Json]) -> Json:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def _running(scope: Scope) -> Iterator[Json]:
    """A call through an application profile is checked against its models too, so `/*` opens no other model."""
    profiles, jobs = (scope.arn("bedrock", f"{kind}/*") for kind in ("application-inference-profile", "evaluation-job"))
    uses = "InvokeModel InvokeModelWithResponseStream CountTokens CreateInferenceProfile"
    yield _allow("Models", "bedrock", uses, [*scope.candidates, profiles, scope.project])
    yield from _request_parts(scope)
    looks = "GetFoundationModel GetFoundationModelAvailability GetInferenceProfile ListInferenceProfiles"
    yield _allow("LookUp", "bedrock", f"{looks} ListEvaluationJobs ListFoundationModels", "*")
    yield _allow("Quotas", "servicequotas", "ListServiceQuotas ListAWSDefaultServiceQuotas", "*")
    yield _allow("Tags", "bedrock", "TagResource ListTagsForResource", [profiles, jobs])
    # What a job can reach is bounded by the one role that may be passed to it.
    yield _allow("CreateJobs", "bedrock", "CreateEvaluationJob", "*")
    yield _allow("Jobs", "bedrock", "GetEvaluationJob", jobs)
    roles = _roles(scope, "jobs", scope.config.aws.role_arn)
    yield _pass("PassJobsRole", roles, BEDROCK)
    yield _allow("CheckRole", "iam", "GetRole", roles)
    yield _allow("Bucket", "s3", "ListBucket GetBucketLocation", scope.s3(scope.bucket))
    yield _allow("Files", "s3", "GetObject PutObject", f"{scope.folder}*")
    if human := scope.config.human:
        yield _allow("CheckFlow", "sagemaker", "DescribeFlowDefinition", human.flow_definition)
    yield from _key(scope)


def _request_parts(scope: Scope) -> Iterator[Json]:
    """A guardrail that works across Regions is also checked against its profile in each."""
    prompts = [candidate.prompt for candidate in scope.config.candidates]
    if names := [prompt.guardrail.id for prompt in prompts if prompt.guardrail]:
        guardrails = [name if name.startswith("arn:") else scope.arn("bedrock", f"guardrail/{name}") for name in names]
        profiles = f"arn:{scope.identity.partition}:bedrock:*:{scope.identity.account}:guardrail-profile/*"
        yield _allow("Guardrails", "bedrock", "ApplyGuardrail", [*guardrails, profiles])
        if scope.config.aws.allowed_regions:
            yield _allow("GuardrailRegions", "bedrock", "GetGuardrail", guardrails)
    if versions := [prompt.managed for prompt in prompts if prompt.managed]:
        yield _allow("Prompts", "bedrock", "GetPrompt", [*versions, *(arn.rpartition(":")[0] for arn in versions)])


def _work_team(scope: Scope) -> Iterator[Json]:
    if human := scope.config.human:
        yield _allow("Flow", "sagemaker", "DescribeFlowDefinition StartHumanLoop", human.flow_definition)
        loops = scope.arn("sagemaker", "human-loop/*")
        yield _allow("Loops", "sagemaker", "DescribeHumanLoop StopHumanLoop DeleteHumanLoop", loops)
    if output := scope.flow_output:
        yield _allow("Ratings", "s3", "GetObject PutObject", scope.s3(f"{output}/*"))
        yield _allow("RatingsBucket", "s3", "ListBucket GetBucketLocation", scope.s3(output.partition("/")[0]))


def _inspecting(scope: Scope) -> Iterator[Json]:
    yield _allow("Metrics", "cloudwatch", "GetMetricData ListMetrics", "*")
    yield _allow("Bill", "ce", "GetCostAndUsage ListCostAllocationTags", "*")
    settings = "GetModelInvocationLoggingConfiguration GetUseCaseForModelAccess GetAccountDataRetention"
    yield _allow("Settings", "bedrock", settings, "*")
    if (logging := scope.logging) and logging.group:
        yield _allow("Log", "logs", "FilterLogEvents", scope.arn("logs", f"log-group:{logging.group}:*"))
    elif logging and logging.bucket:
        places = [scope.s3(logging.bucket), scope.s3(f"{logging.bucket}/{logging.folder}*")]
        yield _allow("Log", "s3", "ListBucket GetObject", places)


def _cleaning(scope: Scope) -> Iterator[Json]:
    made = [scope.arn("bedrock", f"{kind}/*") for kind in ("application-inference-profile", "evaluation-job")]
    ends = "StopEvaluationJob BatchDeleteEvaluationJob DeleteInferenceProfile"
    yield _allow("Remove", "bedrock", ends, made) | _if_own(scope)
    yield _allow("RemoveFiles", "s3", "DeleteObject", f"{scope.folder}*")
    stack = scope.arn("cloudformation", f"stack/{resource_name(scope.config)}/*")
    yield _allow("Stack", "cloudformation", "DescribeStacks", stack)
    yield _allow("BucketTags", "s3", "GetBucketTagging", scope.s3(scope.bucket))


def _scheduling(scope: Scope) -> Iterator[Json]:
    schedule = scope.config.settings.schedule
    pipeline = "CreatePipeline UpdatePipeline DescribePipeline DeletePipeline AddTags ListTags"
    yield _allow("Pipeline", "sagemaker", f"{pipeline} ListPipelineExecutions", scope.pipeline)
    yield _allow("Schedule", "scheduler", "CreateSchedule UpdateSchedule GetSchedule DeleteSchedule", scope.schedule)
    yield _pass("PassStepRole", _roles(scope, "step", schedule.role_arn if schedule else None), SAGEMAKER)
    yield _pass("PassTriggerRole", _roles(scope, "trigger", schedule.trigger_role_arn if schedule else None), SCHEDULER)


def _models(scope: Scope) -> list[str]:
    return list(dict.fromkeys((*scope.candidates, *scope.judge)))


def _roles(scope: Scope, purpose: str, configured: str | None) -> list[str]:
    """The stack's role, and one of the user's own while the configuration names it."""
    own = [configured] if configured and configured.split(":")[4] == scope.identity.account else []
    return list(dict.fromkeys([scope.role(purpose), *own]))


def _key(scope: Scope) -> Iterator[Json]:
    """A key that the stack makes has no ARN beforehand, so it goes by its tag."""
    actions = "Decrypt DescribeKey Encrypt GenerateDataKey"
    if scope.makes_key:
        yield _allow("Key", "kms", actions, scope.arn("kms", "key/*")) | _if_own(scope)
    elif key := scope.config.aws.kms_key_arn:
        yield _allow("Key", "kms", actions, key)


def _if_own(scope: Scope) -> Json:
    return {"Condition": {"StringEquals": {f"aws:ResourceTag/{k}": v for k, v in own_tag(scope.config).items()}}}


def _pass(name: str, roles: list[str], service: str) -> Json:
    return _allow(name, "iam", "PassRole", roles) | {"Condition": {"StringEquals": {"iam:PassedToService": service}}}


def _allow(name: str, service: str, actions: str, resource: str | list[str]) -> Json:
    return {
        "Sid": name,
        "Effect": "Allow",
        "Action": [f"{service}:{action}" for action in actions.split()],
        "Resource": list(dict.fromkeys(resource)) if isinstance(resource, list) else resource,
    }
