"""AWS's account of a run beside our own: CloudWatch, the invocation log and the bill."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from orchestrator.account.bill import Billed, billed
from orchestrator.account.logged_calls import Logged, logged_calls
from orchestrator.account.reconcile import FAILURES, STATISTICS, JobCalls, Line, Traffic, reconcile
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError
from orchestrator.aws.metering.cloudwatch import Statistic, Window, listed_models, read_metrics
from orchestrator.common import files
from orchestrator.common.display import displayed
from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.metrics.marked_metrics import ROBUSTNESS
from orchestrator.records.calls import Attempt
from orchestrator.records.jobs import Job
from orchestrator.sources.jobs.job_output import SentRows
from orchestrator.sources.piece_folder import ROWS
from orchestrator.workspace.run_folder import RunFolder

_ROBUSTNESS_CALLS = 7
"""The most calls for one prompt of a job that measures Robustness, which AWS puts at about six."""

_LONGEST_JOB = timedelta(hours=6)
"""A job whose end no run saw is taken to have been over by then."""


@dataclass(frozen=True, kw_only=True)
class ProfileUsage:
    """Candidates that name one profile share its figures. `model_id` is CloudWatch's name for it."""

    candidates: tuple[str, ...]
    model_id: str
    lines: tuple[Line, ...]


@dataclass(frozen=True, kw_only=True)
class Metered:
    """CloudWatch's figures for a run.

    `region` sums failures with no ModelId dimension: every caller's, with those that never reached a model.
    """

    profiles: tuple[ProfileUsage, ...] = ()
    region: dict[str, float] | None = None
    notes: tuple[str, ...] = ()


@displayed
@dataclass(frozen=True, kw_only=True)
class RunUsage:
    """AWS's own figures for a run, beside ours.

    `discrepancies` has every difference that nothing in the journal explains.
    """

    run: str
    sandbox: bool
    start: datetime
    end: datetime
    notes: tuple[str, ...]
    cloudwatch: Metered
    logs: Logged
    bill: Billed
    discrepancies: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class _Work:
    """What one run itself paid for. Evidence that it reused is another run's work."""

    config: Config
    profiles: dict[str, str]
    attempts: dict[str, list[Attempt]]
    jobs: list[tuple[Job, datetime, int]]

    @classmethod
    def of(cls, folder: RunFolder) -> _Work:
        config, attempts, jobs = folder.config(), {}, []
        for piece in folder.manifest.pieces:
            stored = folder.piece(piece)
            if config.source(piece.source).metered and piece.candidate in config.models:
                attempts[piece.candidate] = [attempt for attempt in stored.calls().read() if attempt.run == folder.id]
            launched = {job.name: job.at for job in reversed(stored.jobs().read())}
            for job in stored.latest_jobs():
                if job.run == folder.id and job.arn:
                    rows = files.load(stored.part_file(job.part, ROWS), SentRows).rows
                    jobs.append((job, launched[job.name], len(rows)))
        profiles = {name: target.profile_arn for name, target in folder.targets().items()}
        return cls(config=config, profiles=profiles, attempts=attempts, jobs=jobs)

    def moments(self) -> Iterator[datetime]:
        for attempt in (attempt for made in self.attempts.values() for attempt in made):
            yield from (attempt.started_at, _ended(attempt))
        for job, launched, _ in self.jobs:
            yield from (launched, _seen(job))

    def through(self, profile: str, window: Window) -> list[Attempt]:
        made = [a for name, made in self.attempts.items() if self.profiles.get(name) == profile for a in made]
        return [attempt for attempt in made if attempt.started_at < window.end and _ended(attempt) >= window.start]

    def job_calls(self, profile: str, window: Window) -> Iterator[JobCalls]:
        for job, launched, rows in self.jobs:
            source = self.config.source(job.kind)
            generates = self.profiles.get(job.candidate) == profile and not source.borrows_answers(
                self.config, job.candidate
            )
            if generates and launched < window.end and _seen(job) >= window.start:
                each = _ROBUSTNESS_CALLS if ROBUSTNESS in source.metrics(self.config) else 1
                done = job.status == "Completed"
                inside = done and window.start <= launched and job.at < window.end
                yield JobCalls(least=rows * inside, most=rows * each, unfinished=not done)


def run_usage(aws: Aws, folder: RunFolder, runs: Sequence[RunFolder]) -> RunUsage:
    """`runs` are the evaluation's runs, whose calls in the same minutes AWS counts with this one's."""
    manifest = folder.manifest
    if aws.identity.account != manifest.account:
        hint = "Add --sandbox." if manifest.sandbox else "Sign in to that account, without --sandbox."
        raise InputError(f"Run {folder.id} is in account {manifest.account}. {hint}")
    work = _Work.of(folder)
    notes = []
    if donors := sorted({piece.run for piece in manifest.pieces} - {folder.id}):
        notes.append(f"Evidence reused from {', '.join(donors)} is not counted here. See `usage` of that run.")
    if not (moments := list(work.moments())):
        raise InputError(" ".join([f"Run {folder.id} made no call and launched no job of its own.", *notes]))
    window = Window.around(min(moments), max(moments))
    others = [_Work.of(run) for run in runs if run.id != folder.id and _may_overlap(run, window)]
    metered, logs = _metered(aws, window, work, others), logged_calls(aws, folder, work.attempts)
    unexplained = [
        f"{', '.join(profile.candidates)}, {line.metric}: {line.why}"
        for profile in metered.profiles
        for line in profile.lines
        if line.agreement == "differs"
    ]
    return RunUsage(
        run=folder.id,
        sandbox=manifest.sandbox,
        start=window.start,
        end=window.end,
        notes=tuple(notes),
        cloudwatch=metered,
        logs=logs,
        bill=billed(aws, work.config, window, work.attempts),
        discrepancies=(*unexplained, *logs.discrepancies),
    )


def _metered(aws: Aws, window: Window, work: _Work, others: Sequence[_Work]) -> Metered:
    listed: set[str] = set()
    with suppress(AwsError):
        listed = listed_models(aws)
    try:
        profiles = [_profile(aws, window, arn, listed, work, others) for arn in dict.fromkeys(work.profiles.values())]
        region = read_metrics(aws, window, None, [Statistic(name) for name in FAILURES])
    except AwsError as error:
        return Metered(notes=(f"CloudWatch was not read. {error}",))
    silent = [p for p in profiles if all(line.aws is None for line in p.lines)]
    notes = [f"CloudWatch has nothing for {', '.join(p.candidates)}. Metrics can take minutes to show." for p in silent]
    if work.jobs:
        notes.append(
            "Jobs generate their answers through the same profile, so CloudWatch counts their inference and our "
            "journal does not. The judge's calls are under the judge's own ModelId."
        )
    heard = len(silent) < len(profiles) or any(region.values())
    totals = {statistic.metric: float(sum(points)) for statistic, points in region.items()}
    return Metered(profiles=tuple(profiles), region=totals if heard else None, notes=tuple(notes))


def _profile(
    aws: Aws, window: Window, arn: str, listed: set[str], work: _Work, others: Sequence[_Work]
) -> ProfileUsage:
    short = arn.rpartition("/")[2]
    model_id = arn if arn in listed and short not in listed else short
    names = _names_of(work.profiles, arn)
    jobs = [calls for each in (work, *others) for calls in each.job_calls(arn, window)]
    traffic = Traffic(
        own=work.through(arn, window),
        others=[attempt for other in others for attempt in other.through(arn, window)],
        jobs=JobCalls(
            least=sum(calls.least for calls in jobs),
            most=sum(calls.most for calls in jobs),
            unfinished=any(calls.unfinished for calls in jobs),
        ),
        max_tokens=max(work.config.candidate(name).max_tokens for name in names),
    )
    lines = reconcile(traffic, read_metrics(aws, window, model_id, STATISTICS), grain=window.grain)
    return ProfileUsage(candidates=names, model_id=model_id, lines=tuple(lines))


def _may_overlap(run: RunFolder, window: Window) -> bool:
    """Told from a run's summary, so that no old run's journals are read, or fetched from the bucket."""
    endings = [run.piece(piece).ending() for piece in run.manifest.pieces]
    return run.manifest.at < window.end and any(ending is None or ending.at >= window.start for ending in endings)


def _names_of(profiles: Mapping[str, str], arn: str) -> tuple[str, ...]:
    return tuple(name for name, profile in profiles.items() if profile == arn)


def _ended(attempt: Attempt) -> datetime:
    return attempt.started_at + timedelta(seconds=attempt.elapsed)


def _seen(job: Job) -> datetime:
    """A time by which the job had made all the calls that it has made."""
    return min(datetime.now(UTC), job.at + _LONGEST_JOB) if job.active else job.at
