"""`sample` on a large history, beside a fresh process that only reads the same columns and hashes them.

    python scripts/bench/sample.py [ROWS]

The rows are of the starter's kind, whose configuration reads every column. Each process runs three times in turn.
"""

import csv
import random
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

from workload import COMMAND, HERE, timed

YARDSTICK = """
import csv, hashlib
with open("datasets/callouts.csv", encoding="utf-8", newline="") as file:
    for row in csv.reader(file):
        hashlib.sha256("\\0".join(row).encode()).digest()
"""


def write_history(path: Path, rows: int) -> None:
    callout, chance = runpy.run_path(str(HERE.parent / "make_starter.py"))["callout"], random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(callout(chance, 0))
        writer.writerows(callout(chance, number).values() for number in range(rows))


def main(folder: Path, rows: int) -> None:
    timed([*COMMAND, "init"], folder)
    write_history(folder / "datasets/callouts.csv", rows)
    starter = (folder / "evaluation.yaml").read_text()
    for case, configuration in {"with ids": starter, "without ids": starter.replace("    id: job_id\n", "")}.items():
        (folder / "evaluation.yaml").write_text(configuration)
        turns = []
        for _ in range(3):
            shutil.rmtree(folder / "signatures", ignore_errors=True)
            turns.append((timed([sys.executable, "-c", YARDSTICK], folder), timed([*COMMAND, "sample"], folder)))
        floor, ours = map(min, zip(*turns, strict=True))
        print(
            f"{rows:,} rows {case}: {ours.seconds:.1f} s against {floor.seconds:.1f} s "
            f"({ours.seconds / floor.seconds:.1f}x), {ours.megabytes:,.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
