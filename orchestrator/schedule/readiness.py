"""What an evaluation needs before it can run with nobody at the keyboard."""

from collections.abc import Iterator

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.config.keys.aws_keys import ScheduleSettings
from orchestrator.config.schema import Location
from orchestrator.schedule.rates import period
from orchestrator.signing.signatures import signed_draw
from orchestrator.signing.signed_rows import all_prompts
from orchestrator.workspace.workspace import Workspace


def schedule_settings(config: Config) -> ScheduleSettings:
    """The `schedule` block, once it and the `aws` block are fit for a pipeline."""
    if (settings := config.settings.schedule) is None:
        raise InputError(
            f"{config.document.name} has no `schedule` block. Add one, such as `schedule: {{when: rate(7 days)}}`; "
            "`bedrock-eval setup` makes its two roles."
        )
    config.document.refuse(_problems(config, settings))
    return settings


def require_runnable(workspace: Workspace, *, sandbox: bool) -> None:
    """Refuse now what every execution would refuse."""
    all_prompts(workspace, signed_draw(workspace), "working")
    require_chosen(workspace, sandbox=sandbox)


def require_chosen(workspace: Workspace, *, sandbox: bool) -> None:
    """Left to itself, a run is GO when any candidate is, which would hide the deployed one failing."""
    config, accepted = workspace.config, workspace.acceptance(sandbox=sandbox)
    if accepted and accepted.candidate not in config.settings.candidates:
        raise InputError(f"{config.document.point_at('candidates')} lacks {accepted.candidate}, the accepted one.")
    if len(config.settings.candidates) > 1 and not accepted:
        raise InputError(
            f"{config.document.point_at('candidates')} has several, so a schedule must know which one is in use. "
            "Choose it with `bedrock-eval accept RUN --by NAME`."
        )


def _problems(config: Config, settings: ScheduleSettings) -> Iterator[tuple[Location, str]]:
    if config.aws.state != "s3" or not config.aws.bucket:
        yield ("aws",), "needs `state: s3` and a `bucket` for a schedule, since each execution has an empty disk."
    for name, own in config.settings.candidates.items():
        if own.answers:
            yield (
                ("candidates", name),
                "has answers that exist, and the pipeline cannot get newer ones. Remove it, make it a `function`, "
                "or repeat `bedrock-eval run --if-changed` from your CI after each export.",
            )
        if own.function in config.functions:
            yield ("candidates", name), "lives in this process. Put it in a file, and name it as `app.py:answer`."
    if config.human:
        yield ("jobs", "human"), "can take days, which a scheduled execution cannot wait for. Repeat `run` from CI."
    for key in ("role_arn", "trigger_role_arn"):
        if getattr(settings, key) is None:
            yield ("schedule",), f"needs `{key}`. `bedrock-eval setup` makes the role."
    allowed, topic = config.aws.allowed_regions, settings.topic_arn
    if allowed and topic and (region := topic.split(":")[3]) not in allowed:
        yield ("schedule", "topic_arn"), f"is in {region}, outside aws.allowed_regions. A notice names categories."
    fields = settings.when.removeprefix("cron(").removesuffix(")").split()
    if settings.when.startswith("rate"):
        if not period(settings.when):
            yield ("schedule", "when"), "needs a whole number of minutes, hours or days, such as rate(7 days)."
    elif len(fields) != 6 or (fields[2], fields[4]).count("?") != 1:
        yield (
            ("schedule", "when"),
            "needs six fields (minute, hour, day of month, month, day of week, year) with ? for one of the two "
            "days, such as cron(0 6 ? * MON *).",
        )
