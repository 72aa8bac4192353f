"""An evaluation's pipeline and the schedule that starts it: creating, updating, showing and removing them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib import resources

from orchestrator.aws.buckets import delete_objects, find_bucket, own_keys
from orchestrator.aws.connection import Aws
from orchestrator.aws.ownership import all_tags
from orchestrator.aws.pipelines import Execution, Pipeline, Pipelines, Trigger
from orchestrator.aws.storage import Storage
from orchestrator.common.errors import InputError
from orchestrator.common.text import digest, slug
from orchestrator.common.version import VERSION
from orchestrator.preflight.account_checks import require_ready
from orchestrator.schedule import blueprint
from orchestrator.schedule.bootstrap import REQUIREMENTS
from orchestrator.schedule.dependencies import pinned_dependencies
from orchestrator.schedule.publication import attachments, members, send_attachments
from orchestrator.schedule.rates import next_start
from orchestrator.schedule.readiness import require_runnable, schedule_settings
from orchestrator.schedule.step import Outcome, last_outcome
from orchestrator.schedule.wheel import WHEEL_NAME, build_wheel, zipped
from orchestrator.state import access
from orchestrator.workspace.workspace import Workspace

ARCHIVE = "evaluation.zip"
EXECUTIONS_SHOWN = 5
SPARE_SECONDS = 6 * 3600
"""What an execution may take beyond its wait for jobs."""

_GRACE_SECONDS = 1800
_LONGEST_SECONDS = 5 * 24 * 3600


@dataclass(frozen=True, kw_only=True)
class ScheduleStatus:
    """As AWS has it. `when` is None if the pipeline has no schedule. `next_at` is known for a running `rate()`."""

    pipeline_arn: str
    description: str
    when: str | None
    timezone: str | None
    enabled: bool
    next_at: datetime | None
    last: Outcome | None
    executions: tuple[Execution, ...]


class Schedule:
    """The SageMaker pipeline that re-evaluates, and its trigger.

    The SDK writes the definition. Requests go through `Aws`, as the SDK's triggers take no time zone.
    """

    def __init__(self, workspace: Workspace, aws: Aws) -> None:
        self._workspace, self._aws, self._config = workspace, aws, workspace.config
        self._pipelines = Pipelines(aws, self._config)
        self.name = self._pipelines.name

    def definition(self) -> str:
        """The pipeline's JSON. Nothing is asked of AWS."""
        settings, storage, jobs = schedule_settings(self._config), self._storage, self._config.settings.jobs
        assert settings.role_arn
        seconds = min(round(jobs.deadline_minutes * 60 if jobs else 0) + SPARE_SECONDS, _LONGEST_SECONDS)
        command = (
            *("python3", f"{blueprint.CODE}/bootstrap.py"),
            *("--published", f"{blueprint.PUBLISHED}/{ARCHIVE}"),
            *("--output", blueprint.OUTPUT),
            *("--exit-message", blueprint.EXIT_MESSAGE),
            # The entry point gives up before SageMaker does, so that it can still say so.
            *("--seconds", str(seconds - _GRACE_SECONDS)),
        )
        environment = {
            "AWS_DEFAULT_REGION": self._aws.region,
            "BEDROCK_EVAL_PIPELINE": self.name,
            "BEDROCK_EVAL_PLACE": f"SageMaker {settings.instance_type}",
            **({"BEDROCK_EVAL_TOPIC": settings.topic_arn} if settings.topic_arn else {}),
        }
        return blueprint.definition(
            blueprint.Blueprint(
                name=self.name,
                region=self._aws.region,
                role_arn=settings.role_arn,
                image=settings.image,
                instance_type=settings.instance_type,
                seconds=seconds,
                kms_key=storage.kms_key,
                command=command,
                environment=environment,
                tags=all_tags(self._config),
                code_uri=storage.uri(self._code_prefix),
                published_uri=storage.uri(f"{self._prefix}published/"),
                output_uri=storage.uri(f"{self._prefix}executions/"),
            )
        )

    def create(self) -> ScheduleStatus:
        """It also finishes a creation that broke off."""
        if self._pipeline() and self._trigger():
            raise InputError(f"{self.name} exists already. `bedrock-eval schedule update` changes it.")
        return self._deploy()

    def update(self) -> ScheduleStatus:
        """Bring the code, its libraries, the published files and the schedule up to date. A pause is kept."""
        self._existing()
        return self._deploy()

    def publish(self, *, dry_run: bool = False) -> list[str]:
        """Replace what executions read. Returns the local files that it holds."""
        schedule_settings(self._config)
        if dry_run:
            access.refresh(self._workspace, self._aws)
            return self._publish(send=False)
        # Under the lease, so that the accepted run is in the bucket and two publishers cannot cross.
        with access.changing(self._workspace, self._aws):
            return self._publish(send=True)

    def show(self) -> ScheduleStatus:
        pipeline, trigger, now = self._existing(), self._trigger(), datetime.now(UTC)
        return ScheduleStatus(
            pipeline_arn=pipeline.arn,
            description=pipeline.description,
            when=trigger.when if trigger else None,
            timezone=trigger.timezone if trigger else None,
            enabled=bool(trigger and trigger.enabled),
            next_at=next_start(trigger.when, since=trigger.start, now=now) if trigger and trigger.enabled else None,
            last=last_outcome(self._storage),
            executions=self._pipelines.executions(EXECUTIONS_SHOWN),
        )

    def remove(self, *, dry_run: bool = False) -> list[str]:
        """Returns what was removed. Runs, samples and signatures stay."""
        trigger, pipeline, storage = self._trigger(), self._pipeline(), self._storage
        here = find_bucket(self._aws, storage.bucket).usable_from(self._aws.region)
        keys = own_keys(storage, "schedule/") if here else []
        if not dry_run:
            if trigger:
                self._pipelines.delete_trigger()
            if pipeline:
                self._pipelines.delete_pipeline()
            delete_objects(storage, keys)
        return [found.arn for found in (trigger, pipeline) if found] + ([storage.uri(self._prefix)] if keys else [])

    def _deploy(self) -> ScheduleStatus:
        settings, definition = schedule_settings(self._config), self.definition()
        for key, arn in (("role_arn", settings.role_arn), ("trigger_role_arn", settings.trigger_role_arn)):
            if str(arn).split(":")[4] != (account := self._aws.identity.account):
                raise InputError(
                    f"{self._config.document.point_at('schedule', key)} is not in your account, {account}."
                )
        pipeline, trigger = self._pipeline(), self._trigger()
        self.publish()
        for name, content in self._code.items():
            self._storage.put(self._code_prefix + name, content)
        about = f"Re-evaluates {slug(self._config.settings.name)} with bedrock-eval {VERSION}"
        arn = self._pipelines.put_pipeline(settings, definition, about=about, over=pipeline)
        # An update keeps the rhythm, or frequent updates would put every execution off.
        now = datetime.now(UTC)
        start = next_start(settings.when, since=trigger.start if trigger else now, now=now)
        self._pipelines.put_trigger(settings, arn, about=about, start=start, over=trigger)
        return self.show()

    def _publish(self, *, send: bool) -> list[str]:
        require_runnable(self._workspace, sandbox=self._aws.identity.sandbox)
        require_ready(self._aws, self._config)
        found = members(self._workspace)
        if send:
            send_attachments(self._workspace, self._storage)
            self._storage.put(f"{self._prefix}published/{ARCHIVE}", zipped({m.name: m.content for m in found}))
        attached = [file.path for file in attachments(self._workspace)]
        return [*(source for member in found for source in member.sources), *attached]

    def _existing(self) -> Pipeline:
        if (pipeline := self._pipeline()) is None:
            raise InputError(f"There is no pipeline {self.name}. `bedrock-eval schedule create` makes it.")
        return pipeline

    def _pipeline(self) -> Pipeline | None:
        if (pipeline := self._pipelines.pipeline()) and not pipeline.ours:
            raise InputError(f"The pipeline {self.name} was not made by bedrock-eval, so it is left alone.")
        return pipeline

    def _trigger(self) -> Trigger | None:
        if (trigger := self._pipelines.trigger()) and not trigger.ours:
            raise InputError(f"The schedule {self.name} starts something else, so it is left alone.")
        return trigger

    @property
    def _storage(self) -> Storage:
        return Storage.of(self._aws, self._config)

    @property
    def _prefix(self) -> str:
        return f"{self._storage.prefix}schedule/"

    @cached_property
    def _code(self) -> dict[str, bytes]:
        bootstrap = resources.files("orchestrator.schedule").joinpath("bootstrap.py").read_bytes()
        pins = pinned_dependencies(schedule_settings(self._config).packages)
        return {"bootstrap.py": bootstrap, WHEEL_NAME: build_wheel(), REQUIREMENTS: pins}

    @property
    def _code_prefix(self) -> str:
        """Named by its content, so that an update leaves a starting execution's code as it is."""
        return f"{self._prefix}code/{digest(self._code)[:16]}/"
