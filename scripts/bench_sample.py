"""Times `bedrock-eval sample` on a large history: `python scripts/bench_sample.py [ROWS]`.

The yardstick is a fresh process that only reads the same columns and hashes them. Each is run three
times in turn and its least processor time counts. Exits 1 past 3x the yardstick or 1 GB. Needs a Unix.
"""

import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from make_starter import callout

PROJECT = Path(__file__).parents[1]
MAX_RATIO, MAX_MEGABYTES = 3, 1000

SAMPLE = [sys.executable, "-c", "from orchestrator.cli import main; main()", "sample"]
YARDSTICK = """
import csv, hashlib
with open("datasets/callouts.csv", encoding="utf-8", newline="") as file:
    for row in csv.reader(file):
        hashlib.sha256("\\0".join(row).encode()).digest()
"""


def write_history(path: Path, rows: int) -> None:
    """The starter's kind of rows. Its configuration reads every one of their columns."""
    chance = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(callout(chance, 0))
        writer.writerows(callout(chance, number).values() for number in range(rows))


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Processor seconds and peak megabytes of one fresh process, with no earlier sample to reuse."""
    shutil.rmtree(folder / "samples", ignore_errors=True)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[-1]} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(rows: int) -> int:
    starter = (PROJECT / "evaluation.yaml").read_text(encoding="utf-8")
    cases = {"with ids": starter, "without ids": starter.replace("    id: job_id\n", "")}
    within = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("datasets", "templates", "judge_configs"):
            shutil.copytree(PROJECT / name, folder / name)
        write_history(folder / "datasets/callouts.csv", rows)
        for case, configuration in cases.items():
            (folder / "evaluation.yaml").write_text(configuration, encoding="utf-8")
            turns = [(measure([sys.executable, "-c", YARDSTICK], folder), measure(SAMPLE, folder)) for _ in range(3)]
            (floor, _), (seconds, megabytes) = map(min, zip(*turns, strict=True))
            print(
                f"{rows:,} rows {case}: {seconds:.1f} s against {floor:.1f} s "
                f"({seconds / floor:.1f}x), {megabytes:,.0f} MB"
            )
            within &= seconds <= MAX_RATIO * floor and megabytes <= MAX_MEGABYTES
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
