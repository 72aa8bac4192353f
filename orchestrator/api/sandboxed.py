"""Any configuration, run in the sandbox: its own account and bucket, and models taught from spare history."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from orchestrator.aws.bedrock.profiles import is_application_profile
from orchestrator.common.errors import InputError
from orchestrator.common.wording import listed
from orchestrator.config.config import Config
from orchestrator.config.keys.aws_keys import AwsSettings
from orchestrator.dataset.history.shortlist import spare_rows
from orchestrator.dataset.prompts.job_datasets import reference_response
from orchestrator.dataset.prompts.rendering import frame
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.records.progress import Progress
from orchestrator.sandbox import Example, Lesson, Sandbox, Script
from orchestrator.workspace.workspace import Workspace, keep_out_of_git

BUCKET = "sandbox-evaluations"
DEFAULT_REGION = "ap-southeast-2"
POLL_SECONDS = 0.1
STAND_IN_MODEL = "sandbox.stand-in-v1:0"


@contextmanager
def sandboxed(
    workspace: Workspace, *, script: Script | None = None, port: int = 0
) -> Iterator[tuple[Sandbox, Workspace]]:
    """A running sandbox, and the workspace with its `aws` block pointed there. State is kept in `.sandbox/`."""
    config = workspace.config
    own = config.settings.aws or AwsSettings(region=DEFAULT_REGION)
    script = script or Script()
    script = replace(script, profiles={**_existing_profiles(config, own.region), **script.profiles})
    keep_out_of_git(state := workspace.root / ".sandbox")
    with Sandbox(state, script=script, lessons=partial(_lessons, workspace), port=port) as sandbox:
        role = sandbox.provision(own.region, bucket := f"{BUCKET}-{own.region}")
        aws = replace(own, bucket=bucket, role_arn=role, kms_key_arn=None, state="local")
        jobs = config.settings.jobs and replace(config.settings.jobs, poll_seconds=POLL_SECONDS)
        settings = replace(config.settings, aws=aws, jobs=jobs)
        if human := config.human:
            output = f"s3://{bucket}/ratings"
            flow = sandbox.add_work_team(own.region, human.flow_name, output=output, workers=human.workers_per_row)
            human = replace(human, flow_definition=flow)
        yield sandbox, replace(workspace, config=replace(config, settings=settings, human=human))


def models_only(workspace: Workspace, progress: Progress) -> Workspace:
    """Any other candidate's answers would be real: paid for, and a look at the rows that no verdict allows for."""
    config = workspace.config
    if not config.models:
        raise InputError("The sandbox stands in for Bedrock models, and no candidate is one. Leave out --sandbox.")
    if others := [name for name in config.settings.candidates if name not in config.models]:
        progress.note(f"The sandbox has no stand-in for {listed(others)}, and runs the other candidates.")
    return workspace.only(config.models)


def _existing_profiles(config: Config, region: str) -> dict[str, list[str]]:
    """A profile in the user's own account cannot be looked into from here, so a stand-in answers for it."""
    models = config.models.values()
    stand_in = f"arn:aws:bedrock:{region}::foundation-model/{STAND_IN_MODEL}"
    return {model: [stand_in] for model in models if is_application_profile(model)}


def _lessons(workspace: Workspace) -> list[Lesson]:
    """Rows on neither side of the draw, so that no model in the sandbox has seen a row it is asked about."""
    config, root, draw = workspace.config, workspace.root, workspace.draw()
    rows = spare_rows(config, root, draw, workspace.ledger()) if draw else []
    taught: list[tuple[AnswerFormat, list[Example]]] = []
    lessons, labels = [], draw.working.labels if draw else None
    for candidate in config.model_candidates:
        examples = next((known for form, known in taught if form == candidate.answer), None)
        if examples is None:
            examples = [Example(row.text, reference_response(row, candidate.answer)) for row in rows]
            taught.append((candidate.answer, examples))
        lessons.append(Lesson(frame(candidate, root, context=config.settings.history.context, labels=labels), examples))
    return lessons
