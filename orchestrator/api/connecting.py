"""From a configuration to its workspace, its stored state and its connection to AWS or the sandbox."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

lazy import boto3

from orchestrator.common.errors import InputError
from orchestrator.records.progress import Progress
lazy from orchestrator.api.prompt_versions import prompt_variant
lazy from orchestrator.api.sandboxed import models_only, sandboxed
lazy from orchestrator.aws.connection import Aws
lazy from orchestrator.config.load import load_config
lazy from orchestrator.config.passed.passed_settings import PassedSettings
lazy from orchestrator.dataset.history.aliases import with_aliases
lazy from orchestrator.sources.source_table import SOURCES
lazy from orchestrator.state import access
lazy from orchestrator.workspace.run_folder import RunFolder
lazy from orchestrator.workspace.workspace import Workspace


class Connecting:
    """What each step of an `Evaluation` starts from."""

    def __init__(
        self,
        config: str | Path | Mapping[str, Any] = "evaluation.yaml",
        *,
        root: str | Path | None = None,
        sandbox: bool = False,
        session: boto3.Session | None = None,
        progress: Progress | None = None,
    ) -> None:
        if sandbox and session:
            raise InputError("The sandbox brings its own session. Pass `sandbox` or `session`, not both.")
        if root is not None and not isinstance(config, Mapping):
            raise InputError("`root` goes with a dict. A file's own folder is its root.")
        self._settings = config if isinstance(config, Mapping) else None
        self.path = Path(root or ".", "evaluation.yaml") if isinstance(config, Mapping) else Path(config)
        self._sandbox, self._session, self._progress = sandbox, session, progress or Progress()

    def _located(self, run: str | None) -> tuple[Workspace | None, RunFolder]:
        if run and (Path(run) / "run.json").exists() and RunFolder(Path(run)).whole:
            return None, RunFolder(Path(run))
        workspace = self._reading()
        return workspace, workspace.run(run)

    def workspace(self, *, priced: bool = True) -> Workspace:
        """The checked configuration, and the files around it. Without `priced`, list prices may be left out."""
        root = self.path.parent
        given = self.path if self._settings is None else PassedSettings.of(self._settings, root)
        fetch = partial(prompt_variant, root=root, session=self._session, sandbox=self._sandbox)
        workspace = Workspace(
            config=with_aliases(load_config(given, SOURCES, priced=priced, fetch=fetch), root), root=root
        )
        return access.linked(workspace, self._state_connection(workspace))

    @contextmanager
    def connected(self) -> Iterator[tuple[Workspace, Aws]]:
        """The workspace and a connection to AWS, or to a sandbox that runs for the length of the block."""
        with self._connection(self.workspace()) as connection:
            yield connection

    @contextmanager
    def _connected_if_needed(self, workspace: Workspace | None = None) -> Iterator[tuple[Workspace, Aws | None]]:
        workspace = workspace or self._to_be_run()
        if workspace.config.needs_aws:
            with self._connection(workspace) as connection:
                yield connection
        else:
            yield workspace, None

    def _to_be_run(self, candidates: Sequence[str] = ()) -> Workspace:
        workspace = self.workspace().only(candidates)
        return models_only(workspace, self._progress) if self._sandbox else workspace

    @contextmanager
    def _connection(self, workspace: Workspace) -> Iterator[tuple[Workspace, Aws]]:
        if not self._sandbox:
            yield workspace, Aws(self._session, workspace.config.aws.region)
            return
        with sandboxed(workspace) as (sandbox, workspace):
            region = workspace.config.aws.region
            yield workspace, Aws(sandbox.session(region), region)

    @contextmanager
    def _changing(self, *, priced: bool = True) -> Iterator[Workspace]:
        workspace = self.workspace(priced=priced)
        with access.changing(workspace, self._state_connection(workspace)):
            yield workspace

    def _reading(self) -> Workspace:
        workspace = self.workspace(priced=False)
        access.refresh(workspace, self._state_connection(workspace))
        return workspace

    def _state_connection(self, workspace: Workspace) -> Aws | None:
        """Nothing is sent over it unless the state is kept in S3, which in the sandbox it never is."""
        aws = workspace.config.settings.aws
        return Aws(self._session, aws.region) if aws and not self._sandbox else None
