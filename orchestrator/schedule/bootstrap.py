"""The processing step's entry point: install the wheel that lies beside this file, and run the step from it.

It runs on a stock image before the product is installed, so it imports nothing of the product. It watches from
outside, so that a failed install, a crash or a process killed for its memory is reported like any other failure.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXIT_MESSAGE_CHARACTERS = 1000
"""SageMaker keeps 1 KB of a job's exit message."""


def main() -> int:
    parser = argparse.ArgumentParser()
    for name in ("--published", "--output", "--exit-message"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    given = parser.parse_args()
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
    if sys.version_info[:2] < (3, 11):
        return "The image's python3 is older than 3.11. Name another image in schedule.image."
    wheel, packages, failure = next(Path(__file__).parent.glob("*.whl")), folder / "packages", folder / "failure"
    # With a folder of its own and -S, the product meets none of the image's own package versions.
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--target", packages, wheel]
    step = ["-S", "-P", "-m", "orchestrator.schedule.step", published, folder / "work", output, failure]
    path = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))
    for doing, arguments in (("Installing bedrock-eval", install), ("The evaluation", step)):
        command = [sys.executable, *map(str, arguments)]
        try:
            code = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, timeout=seconds).returncode
        except subprocess.TimeoutExpired:
            return f"{doing} did not end within {seconds:.0f} seconds. The next execution goes on from there."
        if code and failure.exists():
            return failure.read_text(encoding="utf-8")
        if code:
            return f"{doing} ended with exit code {code}. The processing job's log has the rest."
    return None


def _notify(failure: str) -> None:
    if topic := os.environ.get("BEDROCK_EVAL_TOPIC"):
        import boto3

        subject = f"{os.environ['BEDROCK_EVAL_PIPELINE']}: FAILED"
        boto3.client("sns", region_name=topic.split(":")[3]).publish(TopicArn=topic, Subject=subject, Message=failure)


if __name__ == "__main__":
    sys.exit(main())
