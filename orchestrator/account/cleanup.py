"""What `cleanup` would remove, and the removal. Whatever starts work goes first, and whatever serves it last."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import tenacity

from orchestrator.account.owned_resources import OwnJob, made_bucket, own_jobs, own_profiles
from orchestrator.aws.bedrock.evaluation_jobs import stop_job
from orchestrator.aws.buckets import Folder, delete_objects, find_bucket, own_keys
from orchestrator.aws.connection import Aws
from orchestrator.aws.failures import AwsError, CredentialsError, if_present
from orchestrator.aws.ownership import is_own, resource_name
from orchestrator.aws.pipelines import Pipelines
from orchestrator.aws.stacks import delete_stack, find_stack
from orchestrator.aws.storage import Storage
from orchestrator.common.errors import EvaluationError
from orchestrator.common.text import counted
from orchestrator.runs.status import runs_at_work
from orchestrator.state import access
from orchestrator.state.lease import leased
from orchestrator.state.lock import locked
from orchestrator.workspace.workspace import Workspace

_FOLDERS: dict[Folder, str] = {"jobs/": "files", "schedule/": "files", "state/": "stored state"}
_STOPPING_SECONDS = 600


@dataclass(frozen=True, kw_only=True)
class Wishes:
    state: bool = False
    stop_jobs: bool = False
    keep_stack: bool = False


@dataclass(frozen=True)
class Item:
    kind: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Cleanup:
    """What `cleanup` found, and what it removed.

    While there are `obstacles`, nothing is removed. `failures` has a line for each item that remains.
    """

    account: str
    region: str
    sandbox: bool
    items: tuple[Item, ...]
    kept: tuple[str, ...]
    obstacles: tuple[str, ...]
    carried_out: bool = False
    failures: tuple[str, ...] = ()


@dataclass
class _Search:
    """`last` holds what the others need, and goes only once they have gone."""

    aws: Aws
    workspace: Workspace
    wishes: Wishes
    first: dict[Item, Callable[[], object]] = field(default_factory=dict)
    last: dict[Item, Callable[[], object]] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def run(self) -> Cleanup:
        with self._or_left("The pipeline and its schedule"):
            self._schedule()
        # With no way to see the jobs there is no way to know what is in use, so a refusal here ends the command.
        self._jobs()
        with self._or_left("Profiles"):
            self._profiles()
        with self._or_left("The stack"):
            self._stack()
        with self._or_left("The bucket and its files"):
            self._files()
        if human := self.workspace.config.human:
            self.kept.append(
                f"The flow definition {human.flow_name}, which is yours, and the rated rows under its S3OutputPath."
            )
        return Cleanup(
            account=self.aws.identity.account,
            region=self.aws.region,
            sandbox=self.aws.identity.sandbox,
            items=(*self.first, *self.last),
            kept=tuple(self.kept),
            obstacles=tuple(self.obstacles),
        )

    @cached_property
    def storage(self) -> Storage | None:
        """None, with the reason in `kept` if there may be files, where the bucket is not to be touched."""
        if not (name := self.workspace.config.aws.bucket):
            return None
        with self._or_left("The bucket and its files"):
            if (bucket := find_bucket(self.aws, name)).usable_from(self.aws.region):
                return Storage.of(self.aws, self.workspace.config)
            if bucket.owner == "caller":
                self.kept.append(f"Any files in {name}, which is in {bucket.region}. Clean up with that `aws.region`.")
        return None

    @contextmanager
    def _or_left(self, what: str) -> Iterator[None]:
        try:
            yield
        except AwsError as error:
            self.kept.append(f"{what}: not checked. {error}")

    def _schedule(self) -> None:
        pipelines = Pipelines(self.aws, self.workspace.config)
        if (pipeline := pipelines.pipeline()) and not pipeline.ours:
            return
        if (trigger := pipelines.trigger()) and trigger.ours:
            self.first[Item("schedule", pipelines.name)] = pipelines.delete_trigger
        if pipeline:
            self.first[Item("pipeline", pipelines.name)] = pipelines.delete_pipeline

    def _jobs(self) -> None:
        jobs = list(own_jobs(self.aws, self.workspace.config))
        for job in jobs:
            self.first[Item("running job" if job.running else "job", job.name)] = partial(_delete_job, self.aws, job)
        if self.wishes.stop_jobs or not jobs:
            return
        if self.workspace.config.aws.bucket:  # Another machine's run may be waiting for a job.
            if_present(partial(access.refresh, self.workspace, self.aws))
        awaited = {
            job.name
            for run in runs_at_work(self.workspace, self.aws.identity.account)
            if not run.stopped
            for job in run.jobs()
            if job.active
        }
        self.obstacles += [
            f"{job.name} is running" if job.running else f"{job.name} has ended, and `run` has yet to fetch its results"
            for job in jobs
            if job.running or job.name in awaited
        ]

    def _profiles(self) -> None:
        named = {candidate.settings.model for candidate in self.workspace.config.candidates}
        for profile in own_profiles(self.aws, self.workspace.config):
            if profile.arn in named:
                self.kept.append(f"The profile {profile.arn}, since the configuration names it.")
            else:
                self.first[Item("profile", f"{profile.name} ({profile.arn})")] = partial(
                    self.aws.bedrock.delete_inference_profile, inferenceProfileIdentifier=profile.arn
                )

    def _stack(self) -> None:
        stack = find_stack(self.aws, resource_name(self.workspace.config))
        if stack is None or not is_own(self.workspace.config, stack.tags):
            return
        if self.wishes.keep_stack:
            self.kept.append(f"The stack {stack.name}.")
            return
        self.last[Item("stack", f"{stack.name}, with its roles")] = partial(delete_stack, self.aws, stack)
        if key := stack.outputs.get("Key"):
            self.kept.append(f"The key {key}, which AWS bills monthly. Schedule its deletion once nothing needs it.")

    def _files(self) -> None:
        if not (storage := self.storage):
            return
        doomed = set(own_keys(storage, "lease/"))
        for folder, kind in _FOLDERS.items():
            if not (keys := own_keys(storage, folder)):
                continue
            name = f"{storage.uri(storage.prefix + folder)} ({counted(len(keys), 'object')})"
            if folder == "state/" and not self.wishes.state:
                self.kept.append(f"The runs, samples and signatures in {name}. --state removes them.")
            else:
                self.first[Item(kind, name)] = partial(delete_objects, storage, keys)
                doomed.update(keys)
        if self.wishes.keep_stack or not made_bucket(self.aws, self.workspace.config, storage.bucket):
            return
        if doomed.issuperset(storage.keys("")):
            self.last[Item("bucket", storage.bucket)] = partial(_delete_bucket, storage)
        else:
            self.kept.append(f"The bucket {storage.bucket}, which would not be empty.")


def clean_up(aws: Aws, workspace: Workspace, wishes: Wishes, consent: Callable[[Cleanup], bool] | None) -> Cleanup:
    """Remove exactly what `consent` was shown. If that has changed by the time it is given, remove nothing."""
    search = _Search(aws, workspace, wishes)
    listed = search.run()
    if not (consent and consent(listed)) or listed.obstacles:
        return listed
    shared = search.storage if workspace.config.aws.state == "s3" else None
    with locked(workspace):
        with leased(workspace, shared) if shared else nullcontext():
            again = _Search(aws, workspace, wishes)
            if (now := again.run()).obstacles or _names(now) != _names(listed):
                raise EvaluationError("Something changed since that list was made, so nothing was removed. Try again.")
            failures = list(_removed(again.first))
        if shared and wishes.state and not failures:
            _delete_lease(shared)
        left = [f"{item.kind} {item.name}: left, since the above may need it." for item in again.last]
        failures += left if failures else _removed(again.last)
    return replace(listed, carried_out=True, failures=tuple(failures))


def _names(cleanup: Cleanup) -> set[str]:
    """Without the counts of objects, which a job that ends meanwhile adds to."""
    return {item.name.partition(" ")[0] for item in cleanup.items}


def _removed(items: dict[Item, Callable[[], object]]) -> Iterator[str]:
    """Remove each, and say which remain and why. After a running job that will not stop, all the rest do."""
    stuck = False
    for item, remove in items.items():
        try:
            if stuck:
                raise EvaluationError("left, since a job is still running.")
            remove()
        except CredentialsError:
            raise
        except EvaluationError as error:
            stuck = stuck or item.kind == "running job"
            yield f"{item.kind} {item.name}: {error}"


def _delete_job(aws: Aws, job: OwnJob) -> None:
    if job.running:
        tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda seen: seen.status in ("InProgress", "Stopping")),
            wait=tenacity.wait_exponential(multiplier=0.1, max=15),
            stop=tenacity.stop_after_delay(_STOPPING_SECONDS),
            retry_error_callback=lambda _: None,
        )(stop_job, aws, job.arn)
    for error in aws.bedrock.batch_delete_evaluation_job(jobIdentifiers=[job.arn]).get("errors", ()):
        raise AwsError("BatchDeleteEvaluationJob", error["code"], error.get("message", ""))


def _delete_lease(storage: Storage) -> None:
    delete_objects(storage, own_keys(storage, "lease/"))


def _delete_bucket(storage: Storage) -> None:
    """S3 itself refuses to delete a bucket that holds anything."""
    _delete_lease(storage)
    storage.aws.s3.delete_bucket(**storage.address)
