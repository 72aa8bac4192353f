"""AWS on loopback: Bedrock and its metering written here, S3, IAM and the rest served by moto.

Nothing in this package builds requests or parses outputs with the product's own code, so that one
mistake cannot agree with itself.
"""

from orchestrator.sandbox.http.request_log import Request
from orchestrator.sandbox.lifecycle import Sandbox
from orchestrator.sandbox.models.training import Example, Lesson
from orchestrator.sandbox.script import (
    ACCOUNT,
    MIXED_FAULTS,
    THROTTLED_JOB,
    Fault,
    Guardrail,
    Job,
    ModelFault,
    Quota,
    Reply,
    RowFault,
    Score,
    Script,
)
from orchestrator.sandbox.services.iam import allows

__all__ = [
    "ACCOUNT",
    "MIXED_FAULTS",
    "THROTTLED_JOB",
    "Example",
    "Fault",
    "Guardrail",
    "Job",
    "Lesson",
    "ModelFault",
    "Quota",
    "Reply",
    "Request",
    "RowFault",
    "Sandbox",
    "Score",
    "Script",
    "allows",
]
