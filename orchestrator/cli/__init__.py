"""The bedrock-eval command. Its imports are lazy, so --help stays instant."""

import gc
import io
import sys

from orchestrator.cli.app import app
from orchestrator.common.memory import collecting_rarely


@collecting_rarely()
def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bedrock-eval")
    finally:
        gc.freeze()
