"""A model's limits from Service Quotas, which knows models only by their display names."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from orchestrator.aws.bedrock.profiles import ANYWHERE, Profile
from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import AwsError
from orchestrator.common.text import canonical
from orchestrator.config.config import Candidate, Config
from orchestrator.records.jobs import Limits

_LIMITS = ("tokens_per_minute", "requests_per_minute", "tokens_per_day")
_TOKENS_A_MINUTE = re.compile(r"(.+) model inference tokens per minute for (.+)")
_ACCOUNT_WIDE_DAILY = "cross-model max tokens per day"


@dataclass(frozen=True, kw_only=True)
class ServiceQuota:
    code: str
    name: str
    value: float
    applied: bool


class Quotas:
    """Bedrock's quotas in one Region, listed at most once."""

    def __init__(self, aws: Aws) -> None:
        self._aws = aws

    def limits(self, config: Config, candidate: Candidate, profile: Profile) -> Limits:
        """The configured limits; and AWS's too, unless the one that matters most is configured."""
        stated = {
            name: value
            for settings in (config.settings.quota, candidate.settings.quota)
            for name in _LIMITS
            if (value := getattr(settings, name, None)) is not None
        }
        code = candidate.settings.quota.code
        if "tokens_per_minute" in stated and not code:
            return Limits(**stated, source="configured")
        if code and candidate.settings.quota.tokens_per_minute is None:
            stated.pop("tokens_per_minute", None)
        try:
            found = self.looked_up(profile, code)
        except AwsError as error:
            found = Limits(source=f"Service Quotas was not readable: {error.code}")
        return replace(found, **stated)

    def looked_up(self, profile: Profile, code: str | None = None) -> Limits:
        """Nothing is guessed: no match, or more than one, leaves the limits unknown."""
        names = [] if code else self._quota_names(profile)
        for quotas in (self._applied, self._defaults):
            matches = [quota for quota in quotas if quota.code == code or quota.name in names]
            if len(matches) > 1:
                return Limits(source="several Service Quotas fit this model; set quota.code")
            if matches:
                return self._with_siblings(matches[0])
        return Limits(source=f"Service Quotas has no {code or 'entry for this model'}")

    def _quota_names(self, profile: Profile) -> list[str]:
        details = self._aws.bedrock.get_foundation_model(modelIdentifier=profile.model)["modelDetails"]
        shown = f"{details.get('providerName', '')} {details.get('modelName', '')}"
        version = re.search(r"-(v\d+)(:|$)", profile.model)
        route = "on-demand" if profile.destinations == (self._aws.region,) else "cross-region"
        route = "global cross-region" if ANYWHERE in profile.destinations else route
        spellings = [shown, f"{shown} {version[1] if version else 'v1'}"]
        return [canonical(f"{route} model inference tokens per minute for {name}") for name in spellings]

    def _with_siblings(self, tokens: ServiceQuota) -> Limits:
        source = f"Service Quotas {tokens.code}" + ("" if tokens.applied else ", AWS's default and not yours")
        if not (parts := _TOKENS_A_MINUTE.fullmatch(tokens.name)):
            return Limits(tokens_per_minute=tokens.value, source=source)
        route, model = parts.groups()
        known = {quota.name: quota.value for quota in (*self._defaults, *self._applied)}
        daily = f"model invocation max tokens per day for {model}"
        doubled = known.get(f"{daily} (doubled for cross-region calls)")
        per_day = [
            known.get(f"{route} model inference tokens per day for {model}", known.get(daily)),
            doubled if doubled is None or route == "on-demand" else 2 * doubled,
        ]
        own = next((limit for limit in per_day if limit is not None), None)
        return Limits(
            tokens_per_minute=tokens.value,
            requests_per_minute=known.get(f"{route} model inference requests per minute for {model}"),
            tokens_per_day=min((v for v in (own, known.get(_ACCOUNT_WIDE_DAILY)) if v is not None), default=None),
            source=source,
        )

    @cached_property
    def _applied(self) -> list[ServiceQuota]:
        return self._list(applied=True)

    @cached_property
    def _defaults(self) -> list[ServiceQuota]:
        return self._list(applied=False)

    def _list(self, *, applied: bool) -> list[ServiceQuota]:
        client = self._aws.service_quotas
        listing = (
            pages(client.list_service_quotas, ServiceCode="bedrock", MaxResults=100)
            if applied
            else pages(client.list_aws_default_service_quotas, ServiceCode="bedrock", MaxResults=100)
        )
        return [
            ServiceQuota(code=q["QuotaCode"], name=canonical(q["QuotaName"]), value=q["Value"], applied=applied)
            for page in listing
            for q in page.get("Quotas", ())
            if "Value" in q
        ]
