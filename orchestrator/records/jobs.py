"""Evaluation jobs, and the models that they run."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, kw_only=True)
class Job:
    """The state of one job at one moment.

    `status` is Bedrock's own, or "Waiting" (for its turn), "Launching" (Bedrock's reply is not yet
    known) or "Refused" (Bedrock would not create it). `part` numbers the slices of 1,000 prompts.
    """

    run: str
    name: str
    candidate: str
    kind: str
    part: int
    launch: int
    status: str
    at: datetime
    arn: str | None = None
    output_uri: str | None = None
    failure: str | None = None
    estimated_usd: float | None = None

    @property
    def active(self) -> bool:
        """Whether Bedrock may be working on it."""
        return self.status in ("Launching", "InProgress", "Stopping")


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A model's quota; None where a limit is unknown or does not exist. `source` says who said so.

    `cross_model_per_day` is the account's, and weights tokens by price, so no count of tokens is set against it.
    """

    tokens_per_minute: float | None = None
    requests_per_minute: float | None = None
    tokens_per_day: float | None = None
    cross_model_per_day: float | None = None
    source: str = "unknown"


@dataclass(frozen=True, kw_only=True)
class Retirement:
    """What AWS has announced of a model's end. A date is None where it gives none."""

    legacy: date | None = None
    dearer: date | None = None
    end_of_life: date | None = None

    def __str__(self) -> str:
        days = {"Legacy from": self.legacy, "higher prices from": self.dearer, "end of life on": self.end_of_life}
        return ", ".join(f"{what} {day}" for what, day in days.items() if day) or "Legacy, with no date given"


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where a candidate's calls go. `model` is the bare foundation-model id behind the profile."""

    profile_arn: str
    model: str
    destinations: tuple[str, ...]
    limits: Limits = Limits()
    retirement: Retirement | None = None


NO_TARGET = Target(profile_arn="", model="", destinations=())
"""That of a candidate which is no Bedrock model."""
