"""As much of IAM's policy evaluation as a job's role needs."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from orchestrator.sandbox.http.wire import Json

_COMPARISONS = {"ArnEquals", "ArnLike", "Bool", "StringEquals", "StringLike"}


def allows(
    policies: Iterable[Json],
    action: str,
    resource: str | None = None,
    *,
    context: Mapping[str, str] | None = None,
) -> bool:
    """Whether the policies allow an action on a resource, or with None on any resource.

    A condition is tested when it is a plain comparison on a key of `context`. Any other gets the
    benefit of the doubt: it neither blocks an Allow nor triggers a Deny.
    """
    effects = {
        statement["Effect"]
        for policy in policies
        for statement in _listed(policy.get("Statement", []))
        if _covers(statement, "Action", action)
        and (resource is None or _covers(statement, "Resource", resource))
        and _conditions_hold(statement, context or {})
    }
    return effects == {"Allow"}


def trusts(policy: Json, service: str, context: Mapping[str, str]) -> bool:
    """Whether a trust policy lets a service assume its role."""
    statements = [
        statement
        for statement in _listed(policy.get("Statement", []))
        if (principal := statement.get("Principal", {})) == "*" or service in _listed(principal.get("Service", []))
    ]
    return allows([{"Statement": statements}], "sts:AssumeRole", context=context)


def _covers(statement: Json, element: str, value: str) -> bool:
    patterns = _listed(statement.get(element, statement.get(f"Not{element}", [])))
    if element == "Action":
        value, patterns = value.lower(), [pattern.lower() for pattern in patterns]
    return any(fnmatchcase(value, pattern) for pattern in patterns) != (f"Not{element}" in statement)


def _conditions_hold(statement: Json, context: Mapping[str, str]) -> bool:
    known = {key.lower(): value for key, value in context.items()}
    return all(
        any(fnmatchcase(known[key.lower()], str(pattern)) for pattern in _listed(patterns))
        if operator in _COMPARISONS and key.lower() in known
        else statement["Effect"] == "Allow"
        for operator, tests in statement.get("Condition", {}).items()
        for key, patterns in tests.items()
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
