"""The JSON Schema of a settings type, and its errors in a user's words."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, ValidationError

from orchestrator.common.errors import suggestion

Location = tuple[str | int, ...]

OR_LIST = msgspec.Meta(extra_json_schema={"orList": True})
"""Marks a key that the file may give a list for. The list must be expanded before the settings are built."""

_KINDS = {
    "string": "text (put it in quotes)",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a block of keys ({} for an empty one)",
}
_LIMITS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
    "minLength": "of length at least",
    "maxLength": "of length at most",
    "minItems": "of length at least",
    "maxItems": "of length at most",
    "minProperties": "of length at least",
    "maxProperties": "of length at most",
}


@cache
def json_schema(settings: type) -> dict[str, Any]:
    """The schema of a settings type. An unknown key is an error, and so is a key left without a value."""
    generated = msgspec.json.schema(settings)
    for definition in generated["$defs"].values():
        definition["additionalProperties"] = False
        definition.pop("description", None)
        definition["properties"] = {key: _or_list(_not_null(rule)) for key, rule in definition["properties"].items()}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}


def _not_null(rule: dict[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in rule.items() if key != "anyOf"}
    if rest.get("default") is None or "$ref" in rest:
        rest.pop("default", None)
    options = [option for option in rule.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) > 1:
        return {**rest, "anyOf": options}
    return {**(options[0] if options else {}), **msgspec.to_builtins(rest)}


def _or_list(rule: dict[str, Any]) -> dict[str, Any]:
    if not rule.get("orList"):
        return rule
    one = {key: value for key, value in rule.items() if key not in ("orList", "description")}
    return {"description": rule["description"], "anyOf": [one, {"type": "array", "items": one, "minItems": 1}]}


def violations(document: object, settings: type) -> Iterator[tuple[Location, str]]:
    """Each place where `document` breaks the schema, with what to do there."""
    validator = Draft202012Validator(json_schema(settings), format_checker=Draft202012Validator.FORMAT_CHECKER)
    for error in (cause for found in validator.iter_errors(document) for cause in _causes(found)):
        where = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            yield from _unknown_keys(error, where, json_schema(settings)["$defs"])
        else:
            yield where, _explain(error)


def _causes(error: ValidationError) -> list[ValidationError]:
    """Where a key takes either of two forms, the errors of the form that the user wrote."""
    within = error.context or []
    return [cause for cause in within if cause.validator != "type" or cause.path] or within[:1] or [error]


def _unknown_keys(error: Any, where: Location, definitions: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    known = error.schema["properties"]
    for key in error.instance:
        if key.isdigit() and error.instance[key] is None:
            yield where, "has a number with a comma in it. Write 0.88 or 310000."
        elif key not in known:
            blocks = (name for name, rule in known.items() if key in _keys_within(rule, definitions))
            home = next(blocks, None)
            yield (*where, key), f"belongs under `{home}`." if home else f"is not a known key. {suggestion(key, known)}"


def _keys_within(rule: dict[str, Any], definitions: dict[str, Any]) -> Collection[str]:
    return definitions[rule["$ref"].rpartition("/")[2]]["properties"] if "$ref" in rule else ()


def _explain(error: ValidationError) -> str:
    value: Any = error.instance
    expected: Any = error.validator_value
    rule: Any = error.schema
    found = "has no value" if value is None else f"is {msgspec.json.encode(value).decode()[:80]}"
    match str(error.validator):
        case "required":
            return f"needs {' and '.join(f'`{key}`' for key in expected if key not in value)}."
        case "type":
            hint = " (88% is 0.88)" if expected == "number" and str(value).endswith("%") else ""
            return f"{found}, but must be {_KINDS[expected]}{hint}."
        case "enum":
            return f"{found}, which is not allowed. {suggestion(str(value), expected)}"
        case "pattern":
            return f'{found}, but must look like "{rule["examples"][0]}".'
        case "format":
            return f"{found}, but must be a date such as 2027-01-31."
        case keyword if keyword in _LIMITS:
            return f"{found}, but must be {_LIMITS[keyword]} {expected:,}."
        case _:
            return f"{found}: {error.message}."
