"""The whole `run`, harness only, beside a bare boto3 pool and other tools, against a stub in another process.

Each other tool has an environment of its own; give the ones that you have:

    python scripts/bench/harness.py --llmeter ENV/bin/python --inspect ENV/bin/python --promptfoo PATH/promptfoo
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workload import COMMAND, HERE, MODEL, REGION, timed, write_evaluation

ROWS, CHARACTERS, CONCURRENCY = 1000, 2000, 64
API = "from orchestrator import Evaluation; Evaluation().run()"
SLOW_TOOLS = ("Inspect AI", "promptfoo")


@dataclass(frozen=True)
class Stub:
    url: str

    def calls(self) -> int:
        """Since it was last asked."""
        return int(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/calls").read())


@contextmanager
def stub_at(delay: float) -> Iterator[Stub]:
    with subprocess.Popen([sys.executable, HERE / "stub.py", str(delay)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Stub(process.stdout.readline().strip())
        finally:
            process.kill()


def contenders(options: argparse.Namespace) -> dict[str, list[str]]:
    arguments = [MODEL, str(CONCURRENCY)]
    tools = {
        "bare boto3 pool": [sys.executable, str(HERE / "with_pool.py"), *arguments],
        "bedrock-eval run": [*COMMAND, "run"],
        "Evaluation().run()": [sys.executable, "-c", API],
        "LLMeter": [options.llmeter, str(HERE / "with_llmeter.py"), *arguments],
        "Inspect AI": [options.inspect, str(HERE / "with_inspect.py"), *arguments],
        "promptfoo": [
            options.promptfoo,
            "eval",
            "-c",
            "promptfoo.json",
            "-j",
            str(CONCURRENCY),
            "--no-cache",
            "--no-table",
        ],
    }
    return {name: command for name, command in tools.items() if command[0]}


def write_promptfoo(folder: Path, url: str) -> None:
    texts = json.loads((folder / "prompts.json").read_bytes())
    settings = {
        "prompts": ["{{text}}"],
        "providers": [
            {"id": f"bedrock:converse:{MODEL}", "config": {"region": REGION, "endpoint": url, "maxTokens": 100}}
        ],
        "defaultTest": {"assert": [{"type": "contains", "value": "SEAL-1"}]},
        "tests": [{"vars": {"text": text}} for text in texts],
    }
    (folder / "promptfoo.json").write_text(json.dumps(settings))


def race(folder: Path, stub: Stub, options: argparse.Namespace) -> None:
    """The tools take turns, so that a busy moment falls on all alike. Each one's median counts."""
    harness = {"stream": False, "concurrency": CONCURRENCY}
    write_evaluation(folder, rows=ROWS, characters=CHARACTERS, harness=harness)
    write_promptfoo(folder, stub.url)
    timed([*COMMAND, "sign", "--by", "Benchmark"], folder)
    tools = contenders(options)
    timings, calls = {name: [] for name in tools}, {}
    for turn in range(options.turns):
        for name, command in tools.items():
            if not (turn and name in SLOW_TOOLS):
                timings[name].append(timed(command, folder, stub.url))
                calls[name] = stub.calls()
    floor = statistics.median_low(timings["bare boto3 pool"]).seconds
    for name, taken in timings.items():
        median = statistics.median_low(taken)
        print(
            f"  {name:20} {median.seconds:6.2f} s {median.seconds / floor:6.2f}x "
            f"{median.megabytes:6,.0f} MB {calls[name]:6,} calls"
        )
    verdicts = [json.loads(path.read_bytes()) for path in folder.glob("runs/*/verdict.json")]
    p50s = [verdict["candidates"]["only"]["operations"]["performance"][0]["latency"]["p50"] for verdict in verdicts]
    print(f"  p50 that bedrock-eval reported: {min(p50s) * 1000:.1f} to {max(p50s) * 1000:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for tool in ("llmeter", "inspect", "promptfoo"):
        parser.add_argument(f"--{tool}")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--delays", type=float, nargs="+", default=[0, 0.2], help="in seconds")
    options = parser.parse_args()
    for delay in options.delays:
        print(f"{ROWS:,} prompts of {CHARACTERS:,} bytes, {CONCURRENCY} at a time, answered in {delay * 1000:.0f} ms")
        with stub_at(delay) as stub, tempfile.TemporaryDirectory() as folder:
            race(Path(folder), stub, options)


if __name__ == "__main__":
    main()
