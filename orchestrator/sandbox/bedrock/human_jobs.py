"""What is particular to a job that people rate: its rules, and simulated workers who compare with the reference."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from orchestrator.sandbox.bedrock import job_scores
from orchestrator.sandbox.cloud import Cloud, region_of
from orchestrator.sandbox.http.wire import Json, invalid, iso, not_served
from orchestrator.sandbox.services.iam import allows
from orchestrator.sandbox.services.work_teams import BEDROCK_REQUESTS

MOST_RUNNING = 10

_METHODS = ("ThumbsUpDown", "IndividualLikertScale")
_COMPARISONS = ("ComparisonLikertScale", "ComparisonChoice", "ComparisonRank")
_LOOP_ACTIONS = ("StartHumanLoop", "DescribeHumanLoop", "StopHumanLoop", "DeleteHumanLoop")


@dataclass(frozen=True)
class Panel:
    """Who rates a job's rows. `methods` has each metric's rating method, and `output` is the flow's own folder."""

    flow_arn: str
    workers: int
    output: str
    methods: dict[str, str]


def accept_panel(cloud: Cloud, region: str, human: Json, policies: Sequence[Json]) -> Panel:
    """Check the `human` block of a request, its flow definition, and the role's access to that."""
    arn = human.get("humanWorkflowConfig", {}).get("flowDefinitionArn", "")
    flow = cloud.store.get("flow", arn)
    if flow is None or region_of(arn) != region or flow["FlowDefinitionStatus"] != "Active":
        raise invalid(f"There is no active flow definition {arn} in this account and Region.")
    if flow.get("HumanLoopRequestSource", {}).get("AwsManagedHumanLoopRequestSource") != BEDROCK_REQUESTS:
        raise invalid(f"The request source of {arn} must be {BEDROCK_REQUESTS}.")
    loop = f"{arn.partition(':flow-definition/')[0]}:human-loop/{uuid.uuid4().hex}"
    for action in ("DescribeFlowDefinition", *_LOOP_ACTIONS):
        resource = arn if action in ("DescribeFlowDefinition", "StartHumanLoop") else loop
        if not allows(policies, f"sagemaker:{action}", resource):
            raise invalid(f"The role does not have permission to call sagemaker:{action} on {resource}.")
    methods = {metric["name"]: metric["ratingMethod"] for metric in human.get("customMetrics", [])}
    for dataset in human["datasetMetricConfigs"]:
        if sorted(dataset["metricNames"]) != sorted(metric["name"] for metric in human.get("customMetrics", [])):
            raise invalid("metricNames must match the names in customMetrics.")
    for method in methods.values():
        if method not in _METHODS:
            raise not_served(method) if method in _COMPARISONS else invalid(f"There is no rating method {method}.")
    return Panel(arn, flow["HumanLoopConfig"]["TaskCount"], flow["OutputConfig"]["S3OutputPath"].rstrip("/"), methods)


def rating(panel: Panel, metric: str, row: Json, answer: str) -> Json:
    mark, _ = job_scores.judge("Builtin.Correctness", row["prompt"], answer, row.get("referenceResponse", ""))
    result = mark == 1 if panel.methods[metric] == "ThumbsUpDown" else 1 + round(4 * (mark or 0))
    return {"metricName": metric, "modelResponseId": "0", "result": result}


def human_result(panel: Panel, label: str, row: Json, ratings: Callable[[], list[Json]]) -> Json:
    """A row's `humanEvaluationResult`, as AWS's guide shows it. `ratings` gives one worker's."""
    answers, now = [], iso(time.time())
    for worker in range(panel.workers):
        by_method: dict[str, list[Json]] = {}
        for each in ratings():
            method = panel.methods[each["metricName"]]
            by_method.setdefault(method[0].lower() + method[1:], []).append(each)
        answers.append(
            {
                "acceptanceTime": now,
                "submissionTime": now,
                "timeSpentInSeconds": 0,
                "workerId": f"sandbox-{worker}",
                "workerMetadata": {},
                "answerContent": {"evaluationResults": by_method},
            }
        )
    return {
        "flowDefinitionArn": panel.flow_arn,
        "humanLoopName": uuid.uuid4().hex,
        "inputContent": {"prompt": {"text": row["prompt"]}},
        "modelResponseIdMap": {"0": label},
        "humanAnswers": answers,
    }
