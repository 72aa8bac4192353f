"""The bedrock-eval command. Each command imports what it needs when it is run, so --help stays instant."""

import gc
import io
import sys

from orchestrator.cli.app import app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Nearly all that a command allocates lives until it ends, so searching it for cycles is time lost.
    gc.set_threshold(100_000)
    try:
        app(prog_name="bedrock-eval")
    finally:
        gc.freeze()
