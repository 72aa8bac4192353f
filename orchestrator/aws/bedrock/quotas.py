"""A model's limits from Service Quotas, which knows models only by their display names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from orchestrator.aws.bedrock.models import Models
from orchestrator.aws.bedrock.profiles import ANYWHERE, Profile
from orchestrator.aws.connection import Aws, pages
from orchestrator.aws.failures import RAISE_QUOTA, AwsError
from orchestrator.common.text import canonical
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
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

    def __init__(self, aws: Aws, models: Models) -> None:
        self._aws, self._models = aws, models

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

    def zero(self, profile: Profile, code: str | None = None) -> str | None:
        """What to tell an account whose own quota lets no call through. AWS's defaults have no say in this."""
        own = _listed(self._aws, applied=True)
        matches = self._matches(own, profile, code)
        limits = _with_siblings(matches[0], own) if len(matches) == 1 else Limits()
        values = (limits.tokens_per_minute, limits.requests_per_minute, limits.tokens_per_day)
        if 0 not in values and not any(quota.name == _ACCOUNT_WIDE_DAILY and not quota.value for quota in own):
            return None
        return (
            f"{profile.model} has a quota of zero in {self._aws.region}, so every call would be throttled, "
            f"however long you wait. {RAISE_QUOTA}"
        )

    def looked_up(self, profile: Profile, code: str | None = None) -> Limits:
        """Nothing is guessed: no match, or more than one, leaves the limits unknown."""
        for applied in (True, False):
            matches = self._matches(_listed(self._aws, applied=applied), profile, code)
            if len(matches) > 1:
                return Limits(source="several Service Quotas fit this model; set quota.code")
            if matches:
                return _with_siblings(
                    matches[0], (*_listed(self._aws, applied=False), *_listed(self._aws, applied=True))
                )
        return Limits(source=f"Service Quotas has no {code or 'entry for this model'}")

    def _matches(self, quotas: Sequence[ServiceQuota], profile: Profile, code: str | None) -> list[ServiceQuota]:
        names = [] if code else self._quota_names(profile)
        return [quota for quota in quotas if quota.code == code or quota.name in names]

    def _quota_names(self, profile: Profile) -> list[str]:
        """A quota's name may lack the provider, and may end in the model's version."""
        model = self._models.foundation(profile.model)
        version = re.search(r"-(v\d+)(:|$)", profile.model)
        route = "on-demand" if profile.destinations == (self._aws.region,) else "cross-region"
        route = "global cross-region" if ANYWHERE in profile.destinations else route
        return [
            canonical(f"{route} model inference tokens per minute for {start} {end}")
            for start in (f"{model.provider} {model.name}", model.name)
            for end in ("", version[1] if version else "v1")
        ]


def _with_siblings(tokens: ServiceQuota, quotas: Sequence[ServiceQuota]) -> Limits:
    """Of two `quotas` with one name, the later counts."""
    source = f"Service Quotas {tokens.code}" + ("" if tokens.applied else ", AWS's default and not yours")
    if not (parts := _TOKENS_A_MINUTE.fullmatch(tokens.name)):
        return Limits(tokens_per_minute=tokens.value, source=source)
    route, model = parts.groups()
    known = {quota.name: quota.value for quota in quotas}
    daily = f"model invocation max tokens per day for {model}"
    doubled = known.get(f"{daily} (doubled for cross-region calls)")
    per_day = [
        known.get(f"{route} model inference tokens per day for {model}", known.get(daily)),
        doubled if doubled is None or route == "on-demand" else 2 * doubled,
    ]
    return Limits(
        tokens_per_minute=tokens.value,
        requests_per_minute=known.get(f"{route} model inference requests per minute for {model}"),
        tokens_per_day=next((limit for limit in per_day if limit is not None), None),
        cross_model_per_day=known.get(_ACCOUNT_WIDE_DAILY),
        source=source,
    )


@lru_cache(maxsize=2)
def _listed(aws: Aws, *, applied: bool) -> tuple[ServiceQuota, ...]:
    """Once for each command, since it takes some thirty pages."""
    client = aws.service_quotas
    listing = (
        pages(client.list_service_quotas, ServiceCode="bedrock", MaxResults=100)
        if applied
        else pages(client.list_aws_default_service_quotas, ServiceCode="bedrock", MaxResults=100)
    )
    return tuple(
        ServiceQuota(code=q["QuotaCode"], name=canonical(q["QuotaName"]), value=q["Value"], applied=applied)
        for page in listing
        for q in page.get("Quotas", ())
        if "Value" in q
    )
