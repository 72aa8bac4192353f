"""Routes and input rules, read from botocore's service models.

botocore itself enforces no pattern, enum or maximum, so a client learns of them only from here.
"""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from botocore.model import OperationModel, ServiceModel

from orchestrator.sandbox.http.sessions import loader
from orchestrator.sandbox.http.wire import HttpRequest, Json, ServiceError, invalid

# The documentation and real jobs use a task type that the model's enum lacks.
_EXTRA_VALUES = {"EvaluationTaskType": ["General"]}
_TYPES: dict[str, Any] = {
    "structure": dict,
    "map": dict,
    "list": list,
    "string": str,
    "integer": int,
    "long": int,
    "float": int | float,
    "double": int | float,
    "boolean": bool,
}


@functools.cache
def _service(name: str) -> ServiceModel:
    return ServiceModel(loader().load_service_model(name, "service-2"), name)


def operation_model(service: str, operation: str) -> OperationModel:
    """botocore's description of an operation."""
    return _service(service).operation_model(operation)


@functools.cache
def _routes(service: str) -> list[tuple[str, str, str]]:
    """Method, path pattern and operation, with literal paths ahead of those with labels."""
    routes = []
    for name in _service(service).operation_names:
        http: Any = operation_model(service, name).http
        path = re.sub(r"\{(\w+)\+?\}", r"(?P<\1>[^/]+)", http["requestUri"].partition("?")[0])
        routes.append((http["method"], path, name))
    return sorted(routes, key=lambda route: route[1].count("(?P<"))


def json_body(request: HttpRequest) -> Json:
    """The request's body, which must be a JSON object or empty."""
    try:
        body = json.loads(request.body or b"{}")
    except ValueError as error:
        raise ServiceError("SerializationException", f"The body is not JSON: {error}") from error
    if not isinstance(body, dict):
        raise ServiceError("SerializationException", "The body is not a JSON object.")
    return body


def parse_rest(service: str, request: HttpRequest) -> tuple[str, Json]:
    """The operation and parameters of a rest-json request, under the names that boto3 uses."""
    url = urlsplit(request.target)
    for method, pattern, operation in _routes(service):
        if method == request.method and (labels := re.fullmatch(pattern, url.path)):
            given = dict(parse_qsl(url.query))
            given |= {name: unquote(value) for name, value in labels.groupdict().items()}
            params = json_body(request)
            shape: Any = operation_model(service, operation).input_shape
            for name, member in shape.members.items() if shape else ():
                if (value := given.get(member.serialization.get("name"))) is not None:
                    number = member.type_name == "integer" and value.isdecimal()
                    params[name] = int(value) if number else value
            return operation, params
    return f"{request.method} {url.path}", {}


def validate(service: str, operation: str, params: Json) -> None:
    """Refuse parameters that break the service model, naming every violation."""
    shape = operation_model(service, operation).input_shape
    if shape and (problems := list(_violations(shape, params, ""))):
        count = f"{len(problems)} validation error{'s' if len(problems) > 1 else ''} detected"
        raise invalid(f"{count}: {'; '.join(problems)}")


def _violations(shape: Any, value: Any, path: str) -> Iterator[str]:
    kind = shape.type_name
    if kind not in _TYPES or shape.metadata.get("document"):
        return
    if constraint := _broken_constraint(shape, value):
        shown = f" '{value}'" if isinstance(value, str | int) and len(str(value)) < 200 else ""
        where = path.lstrip(".")
        yield f"Value{shown} at '{where}' failed to satisfy constraint: Member must {constraint}"
    elif kind == "structure":
        for name in {**value, **dict.fromkeys(shape.required_members)}:
            if name in shape.members:
                yield from _violations(shape.members[name], value.get(name), f"{path}.{name}")
    elif kind == "list":
        for number, item in enumerate(value, start=1):
            yield from _violations(shape.member, item, f"{path}.{number}.member")
    elif kind == "map":
        for key, item in value.items():
            yield from _violations(shape.key, key, f"{path}.key")
            yield from _violations(shape.value, item, f"{path}.{key}")


def _broken_constraint(shape: Any, value: Any) -> str | None:
    rules = shape.metadata
    if not isinstance(value, _TYPES[shape.type_name]):
        return "not be null" if value is None else f"be of type {shape.type_name}"
    if rules.get("union") and len(value) != 1:
        return "have exactly one field set"
    measure, size = ("value", value) if isinstance(value, int | float) else ("length", len(value))
    if size < rules.get("min", size):
        return f"have {measure} greater than or equal to {rules['min']}"
    if size > rules.get("max", size):
        return f"have {measure} less than or equal to {rules['max']}"
    if "enum" in rules and value not in rules["enum"] + _EXTRA_VALUES.get(shape.name, []):
        return f"satisfy enum value set: [{', '.join(rules['enum'])}]"
    pattern = rules.get("pattern", "")
    # Python's `re` has no \p{...} classes; no pattern that Bedrock's operations here use has one.
    if pattern and r"\p{" not in pattern and not re.fullmatch(pattern, value, re.ASCII):
        return f"satisfy regular expression pattern: {pattern}"
    return None
