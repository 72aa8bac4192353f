"""Starting and stopping a sandbox, and what its owner can ask of it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self
lazy import sqlite3

lazy import boto3

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.sandbox.http.request_log import Request, RequestLog
from orchestrator.sandbox.models.training import Lesson, Tutor
from orchestrator.sandbox.rule_matching import RuleMatcher
from orchestrator.sandbox.script import Script
lazy from orchestrator.sandbox.bedrock.job_lifecycle import finish_all, most_at_once
lazy from orchestrator.sandbox.cloud import Cloud
lazy from orchestrator.sandbox.http import router
lazy from orchestrator.sandbox.http.server import Server
lazy from orchestrator.sandbox.http.sessions import sealed_environment, sealed_session
lazy from orchestrator.sandbox.http.wire import HttpRequest, HttpResponse
lazy from orchestrator.sandbox.services.identity import provision
lazy from orchestrator.sandbox.services.moto_host import Moto
lazy from orchestrator.sandbox.services.work_teams import add_flow
lazy from orchestrator.sandbox.store import Store

_UNSCRIPTED = Script()
_ONE_AT_A_TIME = threading.Lock()  # moto's backends are global to the process


class Sandbox:
    """AWS on 127.0.0.1 for the length of a `with` block, keeping its state in a folder.

    `lessons` is called once, when a model is first asked something that no rule answers.
    """

    def __init__(
        self,
        state: Path,
        *,
        script: Script = _UNSCRIPTED,
        lessons: Callable[[], Sequence[Lesson]] = tuple,
        port: int = 0,
    ) -> None:
        self.state = state
        self._port = port
        self._matcher = RuleMatcher(script)
        self._tutor = Tutor(lessons)
        self._log = RequestLog()
        self._running: tuple[Cloud, str] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        """Start serving."""

        def answer(http: HttpRequest) -> HttpResponse:
            response, record = router.answer(self._scripted(cloud), http)
            self._log.add(record)
            return response

        if not _ONE_AT_A_TIME.acquire(blocking=False):
            raise EvaluationError("A sandbox is already running in this process. Stop it first.")
        with ExitStack() as cleanup:
            cleanup.callback(_ONE_AT_A_TIME.release)
            try:
                store = Store(self.state)
            except (OSError, sqlite3.Error) as error:
                raise InputError(
                    f"{self.state}: cannot keep the sandbox's state here ({error}). "
                    "Remove it to start afresh, or choose another folder."
                ) from error
            cleanup.callback(store.close)
            cloud = Cloud(store, Moto(store), self._matcher, self._tutor)
            try:
                server = Server(self._port, answer)
            except (OSError, OverflowError) as error:
                raise InputError(
                    f"The sandbox cannot listen on port {self._port} ({error}). Choose another."
                ) from error
            cleanup.callback(server.close)
            self._running = (cloud, server.url)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop serving. `requests` stays readable."""
        self._running = None
        self._cleanup.close()

    @property
    def url(self) -> str:
        """The endpoint of every service."""
        return self._started()[1]

    @property
    def script(self) -> Script:
        """The script. Assigning one starts its rules' counts from zero."""
        return self._matcher.script

    @script.setter
    def script(self, script: Script) -> None:
        self._matcher = RuleMatcher(script)

    @property
    def lessons(self) -> Callable[[], Sequence[Lesson]]:
        """The source of lessons. Assigning one makes the models forget the last."""
        return self._tutor.source

    @lessons.setter
    def lessons(self, lessons: Callable[[], Sequence[Lesson]]) -> None:
        self._tutor = Tutor(lessons)

    @property
    def requests(self) -> list[Request]:
        """Every request that this process answered, oldest first. It may be cleared."""
        return self._log.requests

    def calls(self, *operations: str) -> list[Request]:
        """The requests for any of these operations."""
        return [request for request in self.requests if request.operation in operations]

    def session(self, region: str) -> boto3.Session:
        """A session whose clients reach only the sandbox, whatever the user's AWS settings say."""
        return sealed_session(self.url, region)

    def environment(self, region: str) -> dict[str, str]:
        """Variables to lay over a subprocess's own, so that its boto3 reaches the sandbox."""
        return sealed_environment(self.url, region, self.state)

    def provision(self, region: str, bucket: str) -> str:
        """Create a bucket and an evaluation role in the script's account; return the role's ARN."""
        return provision(self._cloud, region, bucket)

    def add_work_team(self, region: str, name: str, *, output: str, workers: int = 1, **changes: object) -> str:
        """Create a flow definition for human jobs; return its ARN. `changes` are fields of DescribeFlowDefinition."""
        return add_flow(self._cloud, region, name, output, workers, changes)

    def most_jobs_at_once(self, model: str = "") -> int:
        """The most jobs that ran together on one model, as judge or under test."""
        return most_at_once(self._cloud, model)

    def finish_jobs(self) -> None:
        """End every running job now, as it would have ended later."""
        finish_all(self._cloud)

    @property
    def _cloud(self) -> Cloud:
        return self._scripted(self._started()[0])

    def _scripted(self, cloud: Cloud) -> Cloud:
        return replace(cloud, matcher=self._matcher, tutor=self._tutor)

    def _started(self) -> tuple[Cloud, str]:
        if self._running is None:
            raise EvaluationError("The sandbox is not running. Use it in a `with` block.")
        return self._running
