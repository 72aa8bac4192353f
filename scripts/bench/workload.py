"""What the benchmarks share: a synthetic evaluation on disk, and a timed process that cannot reach AWS."""

import csv
import itertools
import json
import os
import random
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "orchestrator"]
MODEL = "amazon.nova-lite-v1:0"
REGION = "us-east-1"
CRITERION = {"rule": "estimate", "checks": [{"metric": "match", "at_least": 0.5, "each_category_at_least": 0.5}]}
WORDS = ("pump", "seal", "leak", "bearing", "noise", "shaft", "hot", "flow", "low", "valve", "site", "again")

# A child's peak memory starts at its parent's, so a small process stands between the two.
METER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def write_evaluation(folder: Path, *, rows: int, characters: int, **blocks: object) -> None:
    """A history of distinct texts, the same texts as prompts.json, and a configuration over all of them."""
    chance = random.Random(0)
    texts = [f"{n} {' '.join(chance.choices(WORDS, k=characters // 3))}"[: characters - 1] + "." for n in range(rows)]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "history.csv").open("w", newline="") as file:
        lines = ([text, f"kind {n % 5}", "SEAL-1" if n % 20 else "PUMP-9"] for n, text in enumerate(texts))
        csv.writer(file).writerows([["text", "category", "truth"], *lines])
    settings = {
        "name": "benchmark",
        "aws": {"region": REGION},
        "history": {
            "path": "history.csv",
            "columns": {"text": "text", "category": "category", "truth": "truth"},
            "list_separator": ";",
        },
        "sample": {"size": rows},
        "prompt": {"user": "user.j2", "answer_field": "parts", "max_tokens": 100},
        "candidates": {"only": {"model": MODEL}},
        "criterion": CRITERION,
        **blocks,
    }
    for name, content in {"evaluation.yaml": json.dumps(settings), "prompts.json": json.dumps(texts)}.items():
        (folder / name).write_text(content)
    (folder / "user.j2").write_text("{{ text }}")


def write_starter(folder: Path, *, rows: int, categories: int | None = None) -> str:
    """The starter with a longer history. Returns its configuration.

    Each of so many `categories` is rarer than the one before, and is named in its rows' texts.
    """
    timed([*COMMAND, "init"], folder)
    callout, chance = runpy.run_path(str(HERE.parent / "make_starter.py"))["callout"], random.Random(0)
    weights = list(itertools.accumulate((place + 1) ** -0.5 for place in range(categories or 0)))
    with (folder / "datasets/callouts.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(callout(chance, 0))
        for number in range(rows):
            row = callout(chance, number)
            if categories:
                row["shape"] = f"kind {chance.choices(range(categories), cum_weights=weights)[0]}"
                row["callout"] += f" Logged as {row['shape']}."
            writer.writerow(row.values())
    return (folder / "evaluation.yaml").read_text()


def timed(command: list[str], folder: Path, url: str = "http://127.0.0.1:9") -> Timing:
    """One fresh process, with dummy credentials, a loopback endpoint and no telemetry. Needs a Unix."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "BEDROCK_BASE_URL": url,
        "PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    }
    out, errors = folder / "stdout.txt", folder / "stderr.txt"
    with out.open("wb") as stdout, errors.open("wb") as stderr:
        metered = [sys.executable, "-S", "-c", METER, *command]
        done = subprocess.run(metered, cwd=folder, env=environment, stdout=stdout, stderr=stderr)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{out.read_text('utf-8')[-1500:]}\n{errors.read_text('utf-8')[-1500:]}")
    seconds, cpu_seconds, peak = map(float, errors.read_text().split()[-3:])
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return Timing(seconds, cpu_seconds, megabytes, out.read_text())
