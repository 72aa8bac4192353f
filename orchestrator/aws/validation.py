"""A request against the service's own model. botocore checks types, but no pattern, choice or maximum."""

import re
from collections.abc import Iterator
from typing import Any

from orchestrator.aws.failures import AwsError

# Judge jobs need this task type, which the service model leaves out of its list.
_ALSO_ALLOWED = {"EvaluationTaskType": ("General",)}


def validate_request(client: Any, operation: str, request: dict[str, Any]) -> None:
    """Raise what the service would, before anything is sent."""
    shape = client.meta.service_model.operation_model(operation).input_shape
    if problems := list(_problems(shape, request, "")):
        raise AwsError(operation, "InvalidRequest", f"not sent, because {'; '.join(problems)}")


def _problems(shape: Any, value: Any, path: str) -> Iterator[str]:
    rules, kind = shape.metadata, shape.type_name
    if kind in ("string", "list", "map", "integer", "float"):
        size, what = (value, "is") if kind in ("integer", "float") else (len(value), "has a length of")
        if size < rules.get("min", size):
            yield f"{path} {what} {size:,}, under the least allowed, {rules['min']:,}"
        if size > rules.get("max", size):
            yield f"{path} {what} {size:,}, over the most allowed, {rules['max']:,}"
            return
    if kind == "string":
        choices = (*shape.enum, *_ALSO_ALLOWED.get(shape.name, ()))
        if (choices and value not in choices) or ("pattern" in rules and not re.fullmatch(rules["pattern"], value)):
            yield f'{path} cannot be "{value[:200]}"'
    elif kind == "list":
        for index, item in enumerate(value):
            yield from _problems(shape.member, item, f"{path}[{index}]")
    elif kind == "map":
        for key, item in value.items():
            yield from _problems(shape.key, key, f"a key of {path}")
            yield from _problems(shape.value, item, f"{path}.{key}")
    elif kind == "structure" and not shape.is_document_type:
        for key in value.keys() & shape.members.keys():
            yield from _problems(shape.members[key], value[key], f"{path}.{key}".lstrip("."))
