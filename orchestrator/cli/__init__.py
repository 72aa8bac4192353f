"""The bedrock-eval command. Each command imports what it needs when it is run, so --help stays instant."""

import io
import sys

from orchestrator.cli.app import app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="bedrock-eval")
