"""Whether a human job could reach its workers. Otherwise that would show only after every call was paid for."""

from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.flow_definitions import BEDROCK_REQUESTS, Flow, get_flow
from orchestrator.common.text import counted
from orchestrator.config.config import Config
from orchestrator.config.keys.human_keys import HumanSettings
from orchestrator.preflight.diagnosis import Diagnosis, not_checked

_SUBJECT = "work team"


def check_work_team(aws: Aws, config: Config, human: HumanSettings) -> Diagnosis:
    def blocking(what: str) -> Diagnosis:
        where = config.document.point_at("jobs", "human")
        return Diagnosis(_SUBJECT, "blocking", f"{where} names the flow definition {human.flow_name}, which {what}")

    region, account = human.flow_definition.split(":")[3:5]
    if (region, account) != (aws.region, aws.identity.account):
        return blocking(f"is in {region}, account {account}. Name one in {aws.region}, account {aws.identity.account}.")
    try:
        flow = get_flow(aws, human.flow_name)
    except AwsError as error:
        if error.code != "ResourceNotFound":
            return not_checked(_SUBJECT, error)
        return blocking(
            "does not exist. Make it with `aws sagemaker create-flow-definition`. "
            "Without a work team, remove `jobs.human` and use `review export`."
        )
    if fault := _fault(flow, human):
        return blocking(fault)
    return Diagnosis(_SUBJECT, "ok", f"{flow.work_team} rates the rows, and SageMaker keeps them in {flow.output}.")


def _fault(flow: Flow, human: HumanSettings) -> str | None:
    if flow.status != "Active":
        return f"is {flow.status}. Name one that is Active."
    if flow.request_source != BEDROCK_REQUESTS:
        return f"takes no work from Bedrock. Make one whose request source is {BEDROCK_REQUESTS}."
    if "/public-crowd/" in flow.work_team:
        return "would show your rows to the public workforce. Make one for a private work team."
    if flow.workers_per_row != human.workers_per_row:
        return (
            f"gives each row to {counted(flow.workers_per_row, 'worker')}. "
            f"Set `workers_per_row: {flow.workers_per_row}`, so that the cost is known."
        )
    return None
