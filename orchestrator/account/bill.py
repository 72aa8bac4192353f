"""The bill for a run's days, by candidate, beside what the journal's tokens come to."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from orchestrator.account.doctor import ACTIVATE_TAGS
from orchestrator.account.reconcile import unanswered
from orchestrator.aws.bedrock.profiles import is_application_profile
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.metering.cloudwatch import Window
from orchestrator.aws.metering.cost_explorer import spend_by_candidate, tag_statuses
from orchestrator.common.text import counted, slug
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.economics.tokens import cost_usd, separated
from orchestrator.records.calls import Attempt
from orchestrator.report.wording.price_wording import list_price_note

_BILLING_DELAY = timedelta(hours=24)


@dataclass(frozen=True, kw_only=True)
class BillLine:
    """One candidate's spend, by our count and on the bill.

    `harness_usd` is at the configured rates. Either figure is None where it is unknown.
    """

    candidate: str
    harness_usd: float | None
    billed_usd: float | None


@dataclass(frozen=True, kw_only=True)
class Billed:
    lines: tuple[BillLine, ...]
    notes: tuple[str, ...]


def billed(aws: Aws, config: Config, window: Window, own: Mapping[str, Sequence[Attempt]]) -> Billed:
    spend, notes = _spend(aws, config, window)
    lines = []
    for candidate in config.model_candidates:
        usd = spend.get(slug(candidate.name)) or None
        attempts = own.get(candidate.name, ())
        lines.append(BillLine(candidate=candidate.name, harness_usd=_cost(candidate, attempts), billed_usd=usd))
        if lost := sum(map(unanswered, attempts)):
            calls = counted(lost, "call")
            notes.append(f"Our figure for {candidate.name} leaves out {calls} whose reply was lost. AWS may charge.")
        if is_application_profile(candidate.model):
            notes.append(f"{candidate.name} runs through a profile of your own, so is billed under that one's tags.")
        elif usd is None and any(spend.values()):
            notes.append(f"Nothing has been billed under {candidate.name}'s tag yet.")
    if prices := list_price_note(config):
        notes.append(prices)
    if config.judge:
        notes.append("The judge's spend is in none of these: a judge cannot be called through a candidate's profile.")
    return Billed(lines=tuple(lines), notes=tuple(notes))


def _spend(aws: Aws, config: Config, window: Window) -> tuple[dict[str, float], list[str]]:
    # Only a management account may list the tags, and any account may still be billed by them.
    with suppress(AwsError):
        if not all(tag_statuses(aws).values()):
            return {}, [f"The tags are inactive, so AWS cannot split the bill by candidate. {ACTIVATE_TAGS}"]
    first, last = window.start.date(), (window.end - timedelta(seconds=1)).date()
    try:
        spend = spend_by_candidate(aws, slug(config.settings.name), first, last)
    except AwsError as error:
        return {}, [f"The bill was not read. {error}"]
    if not any(spend.values()):
        return {}, [f"The bill has not arrived, which takes about a day. If it stays so: {ACTIVATE_TAGS}"]
    days = f"{first}" if first == last else f"{first} to {last}"
    notes = [f"The bill is for the whole of {days} (UTC), so it takes in jobs' inference and any other run then."]
    if datetime.now(UTC) - window.end < _BILLING_DELAY:
        notes.append("The run is under a day old, so more may come.")
    return spend, notes


def _cost(candidate: Candidate, attempts: Sequence[Attempt]) -> float | None:
    settings = candidate.settings
    used = [separated(attempt.metered, settings.input_includes_cache) for attempt in attempts if attempt.metered]
    if any(a.usage and not a.metered for a in attempts) or (not used and any(map(unanswered, attempts))):
        return None
    costs = [cost for usage in used if (cost := cost_usd(usage, settings.usd_per_million)) is not None]
    return sum(costs) if len(costs) == len(used) else None
