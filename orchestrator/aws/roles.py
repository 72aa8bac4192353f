"""A service role's trust policy, read only as far as it is certain: what is not understood is let through."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from orchestrator.aws.connection import Aws

BEDROCK = "bedrock.amazonaws.com"

_MATCHES = ("StringEquals", "StringLike", "ArnEquals", "ArnLike")


@dataclass(frozen=True, kw_only=True)
class Role:
    """An IAM role, as a job would find it.

    `distrust` says why Bedrock could not assume it for an evaluation job in this account and Region.
    """

    arn: str
    distrust: str | None


def get_role(aws: Aws, arn: str) -> Role:
    role = aws.iam.get_role(RoleName=arn.rpartition("/")[2])["Role"]
    identity = aws.identity
    source = {
        "aws:sourceaccount": identity.account,
        "aws:sourcearn": f"arn:{identity.partition}:bedrock:{aws.region}:{identity.account}:evaluation-job/*",
    }
    return Role(arn=role["Arn"], distrust=_distrust(role.get("AssumeRolePolicyDocument") or {}, source))


def _distrust(policy: Any, source: dict[str, str]) -> str | None:
    statements = [statement for statement in _listed(policy.get("Statement", [])) if _concerns_bedrock(statement)]
    if any(statement.get("Effect") == "Deny" and not statement.get("Condition") for statement in statements):
        return f"its trust policy denies {BEDROCK}"
    unmet = [_unmet(statement, source) for statement in statements if statement.get("Effect") == "Allow"]
    if not unmet:
        return f"its trust policy does not let {BEDROCK} assume it"
    return unmet[0] if all(unmet) else None


def _concerns_bedrock(statement: dict[str, Any]) -> bool:
    principal = statement.get("Principal", {})
    named = principal == "*" or principal.get("AWS") == "*" or BEDROCK in _listed(principal.get("Service", []))
    return named and any(fnmatchcase("sts:assumerole", name.lower()) for name in _listed(statement.get("Action", "*")))


def _unmet(statement: dict[str, Any], source: dict[str, str]) -> str | None:
    for operator in _MATCHES:
        for key, patterns in statement.get("Condition", {}).get(operator, {}).items():
            wanted, allowed = source.get(key.lower()), list(map(str, _listed(patterns)))
            if wanted and not any("${" in pattern or fnmatchcase(wanted, pattern) for pattern in allowed):
                return f"its trust policy limits {key} to {', '.join(allowed)}, and jobs come from {wanted}"
    return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
