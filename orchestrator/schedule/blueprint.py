"""What the pipeline is called, where its files lie and what its step is told: all known without asking AWS."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import msgspec

from orchestrator.common.errors import EvaluationError, InputError

CODE = "/opt/ml/processing/code"
PUBLISHED = "/opt/ml/processing/published"
OUTPUT = "/opt/ml/processing/output"
EXIT_MESSAGE = "/opt/ml/output/message"
OUTCOME = "outcome.json"


@dataclass(frozen=True, kw_only=True)
class Blueprint:
    """The settings from which a pipeline is defined. With no `image`, the stock one for the Region."""

    name: str
    region: str
    role_arn: str
    image: str | None
    instance_type: str
    seconds: int
    kms_key: str | None
    command: tuple[str, ...]
    environment: dict[str, str]
    tags: dict[str, str]
    code_uri: str
    published_uri: str
    output_uri: str


def definition(blueprint: Blueprint) -> str:
    """The pipeline's JSON, from the SageMaker SDK.

    The SDK runs in a process of its own. Importing it alters logging, and it opens sessions with whatever
    credentials it finds; there, neither can touch the caller.
    """
    if find_spec("sagemaker") is None:
        raise InputError(
            "Building the pipeline needs the SageMaker SDK. Install bedrock-eval-orchestrator again with its "
            "extra: from a checkout, `pip install '.[sagemaker]'`."
        )
    return _built(msgspec.json.encode(blueprint))


@cache
def _built(blueprint: bytes) -> str:
    # -P keeps modules in the user's folder from being imported in place of the SDK's.
    command = [sys.executable, "-P", "-m", "orchestrator.schedule.sdk"]
    done = subprocess.run(command, input=blueprint, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EvaluationError(f"The SageMaker SDK could not build the pipeline: {said}")
    return done.stdout.decode()
