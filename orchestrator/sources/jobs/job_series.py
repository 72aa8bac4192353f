"""One candidate's jobs of one kind, from the dataset to the saved output.

Each step is journalled before the next, and a job's name is fixed before it is created, so that whoever
comes next finds the same job and never pays for a second.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from statistics import fmean

lazy from types_boto3_bedrock.type_defs import EvaluationDatasetTypeDef

from orchestrator.aws.bedrock import evaluation_jobs as bedrock
from orchestrator.aws.failures import AwsError
from orchestrator.aws.storage import Storage
from orchestrator.common import files
from orchestrator.common.text import slug
from orchestrator.config.keys.source_keys import JobSettings
from orchestrator.dataset.prompts.job_datasets import DatasetPart
from orchestrator.economics.tokens import rough_tokens, total_input
from orchestrator.records.jobs import Job
from orchestrator.records.results.plan import Tokens
from orchestrator.sources.jobs.job_output import SentRows, UnexpectedOutputError
from orchestrator.sources.jobs.job_parts import holds_answers, planned_parts
from orchestrator.sources.jobs.job_waits import left_for_the_next_poll_if_throttled, reason_to_wait
from orchestrator.sources.piece_folder import INPUT, OUTPUT, ROWS
from orchestrator.sources.source import RunContext, Task
lazy from orchestrator.sources.jobs.job_source import JobSource

_VISIBLE_WITHIN = timedelta(minutes=2)
"""How long after its creation Bedrock may still say that a job does not exist."""


class JobSeries:
    """The jobs of one kind for one candidate.

    Each part is one job's rows. Rows that are asked for later go into further parts.
    """

    def __init__(self, source: JobSource, context: RunContext, task: Task, note: Callable[[str], None]) -> None:
        self.task, self._source, self._context, self._note = task, source, context, note
        self._settings = context.config.settings.jobs or JobSettings()
        self.models = {*source.scoring_models(context.config), *([] if task.lender else [task.target.model])}
        self._journal, self._refill = task.folder.jobs(), task.folder.refill()
        self._jobs = {job.name: job for job in task.folder.latest_jobs()}
        for job in self.active:
            context.progress.job(job)

    @property
    def ready(self) -> bool:
        """Whether the dataset can be written: a job that borrows answers must wait for them."""
        if self.task.lender is None:
            return True
        ending = self.task.ending(self.task.lender.folder)
        return ending is not None and not ending.failure

    @property
    def active(self) -> list[Job]:
        return [job for job in self._jobs.values() if job.active]

    def waiting(self) -> list[int]:
        """The parts that need a job: never launched, or to be launched again."""
        latest = self._latest()
        return [part for part in self._parts if part not in latest or self._may_relaunch(latest[part])]

    def launch(self, part: int) -> None:
        context, task = self._context, self.task
        launch = 1 + sum(job.part == part for job in self._jobs.values())
        estimate = self._estimate(part)
        context.budget.hold(estimate or 0)
        context.budget.spend(estimate or 0, held=estimate or 0)
        name = bedrock.job_name(
            evaluation=context.config.settings.name,
            run=task.piece.run,
            candidate=task.candidate.name,
            kind=self._source.name,
            part=part,
            launch=launch,
            dataset=self._parts[part].jsonl if self._grows else None,
        )
        job = Job(
            run=context.run,
            name=name,
            candidate=task.candidate.name,
            kind=self._source.name,
            part=part,
            launch=launch,
            status="Launching",
            at=datetime.now(UTC),
            output_uri=self._storage.uri(f"{self._prefix}output/"),
            estimated_usd=estimate,
        )
        self._store(part)
        self._create(self._record(job))

    def advance(self) -> None:
        """Look at each running job."""
        for job in self.active:
            if job.arn:
                self._poll(job, job.arn)
            else:
                self._create(job)
        self.settle()

    @left_for_the_next_poll_if_throttled()
    def settle(self) -> None:
        """Fetch what has finished, and end the piece if it is whole or has failed."""
        if self.task.ending() is None and self.ready:
            failure = next(filter(None, map(self._collect, self._latest().values())), None)
            if failure or all(self.task.folder.part_file(part, OUTPUT).exists() for part in self._parts):
                self.task.end(failure=failure)

    def _latest(self) -> dict[int, Job]:
        return {job.part: job for job in self._jobs.values()}

    def _record(self, job: Job) -> Job:
        self._journal.append(job)
        self._jobs[job.name] = job
        self._context.progress.job(job)
        return job

    @left_for_the_next_poll_if_throttled()
    def _create(self, job: Job) -> None:
        context, task, dataset = self._context, self.task, self._parts[job.part]
        self._store(job.part)
        context.heartbeat()
        if (arn := bedrock.find_job(context.aws, job.name)) is None:
            self._storage.put(key := f"{self._prefix}input/{job.name}.jsonl", dataset.jsonl)
            location: EvaluationDatasetTypeDef = {
                "name": slug(context.config.settings.name),
                "datasetLocation": {"s3Uri": self._storage.uri(key)},
            }
            request = bedrock.job_request(
                context.config,
                job,
                candidate=task.candidate,
                profile_arn=None if holds_answers(dataset) else task.target.profile_arn,
                evaluation_config=self._source.evaluation_config(context.config, location),
            )
            try:
                arn = bedrock.create_job(context.aws, request)
            except AwsError as error:
                if error.transient:
                    raise
                if reason := reason_to_wait(context.aws, job, error):
                    self._note(reason)
                    return
                self._record(replace(job, status="Refused", failure=str(error), estimated_usd=0))
                return
        self._record(replace(job, status="InProgress", arn=arn, at=datetime.now(UTC)))

    @left_for_the_next_poll_if_throttled()
    def _poll(self, job: Job, arn: str) -> None:
        now = datetime.now(UTC)
        try:
            seen = bedrock.job_status(self._context.aws, arn)
        except AwsError as error:
            if error.code != "ResourceNotFoundException":
                raise
            if now - job.at < _VISIBLE_WITHIN:
                return
            seen = bedrock.JobStatus(status="Deleting", failure="The job no longer exists.")
        if seen.status != job.status:
            self._record(replace(job, status=seen.status, failure=seen.failure, at=now))

    def _may_relaunch(self, job: Job) -> bool:
        """Each run gives an earlier run's failure one new try, and throttling a few."""
        if job.active or job.status == "Completed":
            return False
        launches = sum((other.part, other.run) == (job.part, self._context.run) for other in self._jobs.values())
        throttled = job.status == "Failed" and "throttl" in (job.failure or "").lower()
        return not launches or (throttled and launches <= self._settings.relaunches)

    def _collect(self, job: Job) -> str | None:
        """Save a finished job's output. Returns why the piece has failed, if this job means that it has."""
        path = self.task.folder.part_file(job.part, OUTPUT)
        if job.active or path.exists() or self._may_relaunch(job):
            return None
        if job.status != "Completed":
            return f"The {self._source.name} job {job.name} ended as {job.status}. {job.failure or ''}".strip()
        outputs = bedrock.job_outputs(self._context.aws, job)
        readable = 0
        for uri, content in outputs.items():
            try:
                readable += sum(1 for _ in self._source.output_rows(self._context.config, content))
            except UnexpectedOutputError as error:
                return f"{uri}: {error} The file stays there, and each `run` fetches it again at no cost."
        # Rows that came back as nothing once may well do so again.
        if not readable and not set(self._parts[job.part].rows) <= set(self._refill.gaps):
            return (
                f"The {self._source.name} job {job.name} completed, but {job.output_uri} holds no result of it. "
                "The next `run` fetches it again; `run --afresh` pays for new jobs."
            )
        files.write_whole(path, b"".join(content.rstrip(b"\n") + b"\n" for content in outputs.values()))
        return None

    def _store(self, part: int) -> None:
        dataset, folder = self._parts[part], self.task.folder
        if not folder.part_file(part, ROWS).exists():
            files.write_whole(folder.part_file(part, INPUT), dataset.jsonl)
            files.save(folder.part_file(part, ROWS), SentRows(rows=dataset.rows, refill=self._refill.number))

    def _estimate(self, part: int) -> float | None:
        """The most that a job should cost, from the harness's token counts where there are any."""
        task = self.task
        used = [a.metered for a in (task.first.folder.calls().read() if task.first else ()) if a.metered]
        tokens = Tokens(
            input=fmean([total_input(usage) for usage in used] or [rough_tokens(p.joined) for p in task.prompts]),
            output=fmean(usage.output for usage in used) if used else None,
            basis="measured" if used else "estimated",
        )
        if task.lender and not task.candidate.model:
            answers = [rough_tokens(reply.said) for reply in task.lender.source.replies(task.lender).values()]
            tokens = Tokens(
                input=fmean(rough_tokens(p.joined) for p in task.prompts), output=fmean(answers), basis="estimated"
            )
        spend = self._source.spend(task.config, task.candidate, len(self._parts[part].rows), tokens)
        return spend.usd[1] if spend.usd else None

    @cached_property
    def _parts(self) -> Mapping[int, DatasetPart]:
        return planned_parts(self.task, takes_answers=self._source.takes_answers)

    @property
    def _grows(self) -> bool:
        """Whether another run that took over this piece could give the same part other rows."""
        waves = self._context.config.settings.sample.allocation == "waves"
        return waves or self._refill.number > 0 or self.task.folder.ending() is not None

    @cached_property
    def _storage(self) -> Storage:
        return Storage.of(self._context.aws, self._context.config)

    @property
    def _prefix(self) -> str:
        return f"{self._storage.prefix}jobs/{self.task.piece.run}/"
