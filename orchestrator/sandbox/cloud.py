"""Everything that an operation may read or change."""

import secrets
import string
from collections.abc import Sequence
from dataclasses import dataclass, field

from orchestrator.sandbox.http.wire import Call, Json, invalid
from orchestrator.sandbox.metering.throttle import Throttle
from orchestrator.sandbox.models.training import Tutor
from orchestrator.sandbox.rule_matching import RuleMatcher
from orchestrator.sandbox.script import Script
from orchestrator.sandbox.services.moto_host import Moto
from orchestrator.sandbox.store import Store

_TOKEN = "page"


@dataclass(frozen=True)
class Cloud:
    """The sandbox's parts. A request sees one script from start to end."""

    store: Store
    moto: Moto
    matcher: RuleMatcher
    tutor: Tutor
    throttle: Throttle = field(default_factory=Throttle)
    prompt_cache: dict[int, float] = field(default_factory=dict)

    @property
    def script(self) -> Script:
        """The script being played."""
        return self.matcher.script

    @property
    def caller(self) -> str:
        """The ARN of whoever makes requests."""
        return f"arn:aws:iam::{self.script.account}:user/sandbox"

    def arn(self, region: str, resource: str) -> str:
        """The ARN of a Bedrock resource in the caller's account."""
        return f"arn:aws:bedrock:{region}:{self.script.account}:{resource}"

    def new_arn(self, region: str, kind: str) -> str:
        """An ARN with a fresh id of twelve characters."""
        alphabet = string.ascii_lowercase + string.digits
        return self.arn(region, f"{kind}/{''.join(secrets.choice(alphabet) for _ in range(12))}")

    def page[T](
        self, call: Call, items: Sequence[T], *, token: str, limit: str = "", most: int = 100
    ) -> tuple[list[T], Json]:
        """The page that a list call asks for, and the response's field for the next one."""
        given = call.params.get(token)
        if given is None and self.script.empty_first_page:
            return [], {token: f"{_TOKEN}0"}
        offset = (given or "0").removeprefix(_TOKEN)
        if not offset.isdecimal():
            raise invalid("The pagination token is not valid.")
        size = call.params.get(limit, most)
        end = int(offset) + min(size, self.script.page_size or size)
        return list(items[int(offset) : end]), {token: f"{_TOKEN}{end}"} if end < len(items) else {}


def region_of(arn: str) -> str:
    """The Region in an ARN."""
    return arn.split(":")[3]
