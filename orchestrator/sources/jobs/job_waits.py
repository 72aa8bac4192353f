"""The refusals that pass with time. Each poll tries again, until `jobs.deadline_minutes`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from orchestrator.aws.bedrock.evaluation_jobs import any_job_running
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.records.jobs import Job

ROLE_WORKS_WITHIN = timedelta(minutes=2)
"""How long IAM may take to spread a new role, or a change to one."""

_ABOUT_THE_ROLE = ("attempting to assume rolearn", "does not have permission", "access denied message from s3")


def reason_to_wait(aws: Aws, job: Job, refusal: AwsError) -> str | None:
    """None for a refusal to create the job that waiting will not mend."""
    # The quota on jobs ever created is refused in the same way, and no job's end frees that.
    if refusal.code == "ServiceQuotaExceededException" and any_job_running(aws):
        return "The account is running as many evaluation jobs as AWS allows. Ours starts when one of them ends."
    about_the_role = any(words in refusal.message.lower() for words in _ABOUT_THE_ROLE)
    if about_the_role and datetime.now(UTC) - job.at < ROLE_WORKS_WITHIN:
        return "Bedrock cannot use aws.role_arn yet. A new or changed role can take two minutes, so we keep trying."
    return None


@contextmanager
def left_for_the_next_poll_if_throttled() -> Iterator[None]:
    try:
        yield
    except AwsError as error:
        if error.fault != "throttled":
            raise
