"""A run's invocation log, split by candidate and category and joined to the journal on request ids."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from orchestrator.account.doctor import TURN_LOGGING_ON
from orchestrator.account.reconcile import unanswered
from orchestrator.aws.bedrock.converse import metadata_value
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.metering.invocation_log import LoggedCall, RunLog, logging_of, read_log
from orchestrator.common.text import counted
from orchestrator.records.calls import Attempt
from orchestrator.workspace.run_folder import RunFolder


@dataclass(frozen=True, kw_only=True)
class LogLine:
    """What the invocation log holds for one candidate and category.

    `answers` is the journal's count, and the rest are the log's. Tokens are None if no record has them.
    """

    run: str
    candidate: str
    category: str
    answers: int
    logged: int
    errors: int
    input_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True, kw_only=True)
class Logged:
    lines: tuple[LogLine, ...] = ()
    notes: tuple[str, ...] = ()
    discrepancies: tuple[str, ...] = ()


def logged_calls(aws: Aws, folder: RunFolder, own: Mapping[str, Sequence[Attempt]]) -> Logged:
    """`own` has the run's own attempts, by candidate."""
    attempts = [attempt for made in own.values() for attempt in made]
    if not attempts:
        return Logged(notes=("Only the harness's calls are marked with their run, and this run made none.",))
    try:
        if (logging := logging_of(aws)) is None:
            return Logged(notes=(f"Invocation logging is off, and is left so. {TURN_LOGGING_ON}",))
        log = read_log(aws, logging, folder.id, [attempt.started_at for attempt in attempts])
    except AwsError as error:
        return Logged(notes=(f"The log was not read. {error}",))
    notes = [f"Logging goes to {logging}."]
    if absent := sum(attempt.request_id not in log.calls for attempt in attempts if attempt.usage):
        notes.append(
            f"The log lacks {counted(absent, 'answer')} of the journal's. Records arrive in batches, minutes "
            "late, and there are none from before logging was turned on."
        )
    if log.unreadable:
        notes.append(f"{counted(log.unreadable, 'record or file', 'records or files')} could not be read.")
    if regions := sorted({call.served_in for call in log.calls.values() if call.served_in}):
        notes.append(f"The calls were served in {', '.join(regions)}.")
    return Logged(
        lines=_lines(folder, own, log) if log.calls else (),
        notes=tuple(notes),
        discrepancies=tuple(_discrepancies(folder, attempts, log, regions)),
    )


def _lines(folder: RunFolder, own: Mapping[str, Sequence[Attempt]], log: RunLog) -> tuple[LogLine, ...]:
    sample = folder.sample()
    names = {metadata_value(name): name for name in (*own, *sample.by_category)}
    groups: dict[tuple[str, str], list[LoggedCall]] = defaultdict(list)
    for call in log.calls.values():
        groups[names.get(call.candidate, call.candidate), names.get(call.category, call.category)].append(call)
    # A warm-up call has no row, and is sent as the first row that was still to do.
    category = {row.id: row.category for row in sample.rows}
    answers: dict[tuple[str, str], int] = defaultdict(int)
    for candidate, made in own.items():
        for attempt in (attempt for attempt in made if attempt.usage):
            logged = log.calls.get(attempt.request_id or "")
            fallback = names.get(logged.category, logged.category) if logged else sample.rows[0].category
            answers[candidate, category.get(attempt.row or "", fallback)] += 1
    return tuple(
        LogLine(
            run=folder.id,
            candidate=key[0],
            category=key[1],
            answers=answers[key],
            logged=sum(not call.error for call in groups[key]),
            errors=sum(bool(call.error) for call in groups[key]),
            input_tokens=_known_sum(call.input_tokens for call in groups[key]),
            output_tokens=_known_sum(call.output_tokens for call in groups[key]),
        )
        for key in sorted({*groups, *answers})
    )


def _discrepancies(folder: RunFolder, attempts: Sequence[Attempt], log: RunLog, regions: list[str]) -> Iterable[str]:
    by_id = {attempt.request_id: attempt for attempt in attempts}
    nameless = sum(unanswered(attempt) and not attempt.request_id for attempt in attempts)
    if (strangers := len(log.calls.keys() - by_id.keys()) - nameless) > 0:
        yield f"The log has {counted(strangers, 'call')} of this run that the journal lacks, as after a killed command."
    unequal = [
        call.request_id
        for call in log.calls.values()
        if (attempt := by_id.get(call.request_id))
        and (usage := attempt.usage)
        and (call.input_tokens not in (None, usage.input) or call.output_tokens not in (None, usage.output))
    ]
    if unequal:
        yield f"The log and the journal give different tokens for {counted(len(unequal), 'call')}, first {unequal[0]}."
    allowed = (settings := folder.config().settings.aws) and settings.allowed_regions
    if allowed and (outside := [region for region in regions if region not in allowed]):
        yield f"The log has calls served in {', '.join(outside)}, outside aws.allowed_regions."


def _known_sum(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
