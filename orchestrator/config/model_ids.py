"""The parts of a Bedrock model id."""

import re
from dataclasses import dataclass

_PUBLIC_ARN = re.compile(r"^arn:[^:]+:bedrock:[^:]*:\d*:(foundation-model|inference-profile)/")
_ID = re.compile(r"(?:(?P<geography>[a-z]{2}|apac|global|us-gov)\.)?(?P<maker>[\w-]+)\.(?P<name>[\w.:-]+)")
_RELEASE = re.compile(r"-\d{8}\b|(-v?1:0|-v1|:0)$")


@dataclass(frozen=True)
class ModelParts:
    """The parts of a model's id.

    `name` is without the release date and the first version's mark, which ids carry or not as they please.
    """

    geography: str | None
    maker: str
    name: str


def model_parts(model: str) -> ModelParts | None:
    """None for what lives in an account: an application profile, a custom model, provisioned throughput."""
    found = _ID.fullmatch(_PUBLIC_ARN.sub("", model))
    return ModelParts(found["geography"], found["maker"], _RELEASE.sub("", found["name"])) if found else None
