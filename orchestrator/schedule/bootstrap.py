"""The processing step's entry point: get a Python, install the wheel that lies beside this file, and run the step.

It runs on a stock image's older Python, so it keeps to 3.9 and imports nothing of the product. It watches from
outside, so that a failed install, a crash or a process killed for its memory is reported like any other failure.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PYTHON = "3.15"
UV = "uv==0.14.1"
"""A release of uv knows a fixed list of Pythons, so this fixes the patch release too."""

REQUIREMENTS = "requirements.txt"

WIND_UP_SECONDS = 90
"""For the step to store its work and free the lease. SageMaker kills a job 120 seconds after its SIGTERM."""

EXIT_MESSAGE_CHARACTERS = 1000
"""SageMaker keeps 1 KB of a job's exit message."""


def main() -> int:
    parser = argparse.ArgumentParser()
    for name in ("--published", "--output", "--exit-message"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder:
        failure = _evaluate(Path(folder), given.published, given.output, given.seconds)
    if failure is None:
        return 0
    print(failure, file=sys.stderr)
    try:
        given.exit_message.parent.mkdir(parents=True, exist_ok=True)
        given.exit_message.write_bytes(failure.encode("ascii", "replace")[:EXIT_MESSAGE_CHARACTERS])
    finally:
        _notify(failure)
    return 1


def _evaluate(folder: Path, published: Path, output: Path, seconds: float) -> "str | None":
    """Returns what went wrong, if anything did."""
    here, tools, environment, failure = Path(__file__).parent, folder / "tools", folder / "python", folder / "failure"
    uv, python, wheel = tools / "bin" / "uv", environment / "bin" / "python", next(here.glob("*.whl"))
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    pinned = ["--no-deps", "--requirements", here / REQUIREMENTS]
    # With -I, the product meets none of the image's own packages.
    step = ["-I", "-u", "-m", "orchestrator.schedule.step", published, folder / "work", output, failure]
    stages = {
        "Installing uv": [*pip, "install", "--quiet", "--target", tools, UV],
        f"Getting Python {PYTHON}": [uv, "venv", "--no-project", "--python", PYTHON, environment],
        "Installing bedrock-eval": [uv, "pip", "install", "--python", python, *pinned, wheel],
        "The evaluation": [python, *step],
    }
    deadline = time.monotonic() + seconds
    for doing, command in stages.items():
        try:
            code = _exit_code(list(map(str, command)), deadline - time.monotonic())
        except KeyboardInterrupt:
            return f"{doing} was stopped. The next execution goes on from there."
        except subprocess.TimeoutExpired:
            return f"{doing} did not end within {seconds:.0f} seconds. The next execution goes on from there."
        if code and failure.exists():
            return failure.read_text(encoding="utf-8")
        if code:
            return f"{doing} ended with exit code {code}. The processing job's log has the rest."
    return None


def _exit_code(command: "list[str]", seconds: float) -> int:
    """A command that must end early is asked first, and killed only if it does not."""
    with subprocess.Popen(command) as process:
        try:
            return process.wait(seconds)
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(WIND_UP_SECONDS)
            process.kill()


def _notify(failure: str) -> None:
    if topic := os.environ.get("BEDROCK_EVAL_TOPIC"):
        import boto3

        subject = f"{os.environ['BEDROCK_EVAL_PIPELINE']}: FAILED"
        boto3.client("sns", region_name=topic.split(":")[3]).publish(TopicArn=topic, Subject=subject, Message=failure)


if __name__ == "__main__":
    sys.exit(main())
