"""`sample` on a large history, beside a fresh process that only reads the same columns and hashes them.

    python scripts/bench/sample.py [--rows ROWS] [--categories COUNT]

The rows are of the starter's kind, whose configuration reads every column. Each process runs three times in turn.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from workload import COMMAND, timed, write_starter

YARDSTICK = """
import csv, hashlib
with open("datasets/callouts.csv", encoding="utf-8", newline="") as file:
    for row in csv.reader(file):
        hashlib.sha256("\\0".join(row).encode()).digest()
"""


def cases(starter: str, categories: int | None) -> dict[str, str]:
    found = {"with ids": starter, "without ids": starter.replace("    id: job_id\n", "")}
    if categories:
        names = [f"kind {number}" for number in range(categories)]
        uncategorised = starter.replace("    category: shape\n", "")
        for case, rules in {
            "by rules on a column": [{"category": name, "column": "shape", "pattern": f"^{name}$"} for name in names],
            "by keywords in the text": [{"category": name, "pattern": rf"\b{name}\b"} for name in names],
        }.items():
            block = json.dumps({"rules": rules})
            found[case] = uncategorised.replace("history:\n", f"history:\n  categories: {block}\n")
    return found


def main(folder: Path, rows: int, categories: int | None) -> None:
    for case, configuration in cases(write_starter(folder, rows=rows, categories=categories), categories).items():
        (folder / "evaluation.yaml").write_text(configuration)
        turns = []
        for _ in range(3):
            shutil.rmtree(folder / "signatures", ignore_errors=True)
            turns.append((timed([sys.executable, "-c", YARDSTICK], folder), timed([*COMMAND, "sample"], folder)))
        floor, ours = map(min, zip(*turns, strict=True))
        print(
            f"{rows:,} rows {case}: {ours.seconds:.1f} s against {floor.seconds:.1f} s "
            f"({ours.seconds / floor.seconds:.1f}x; of processor time, {ours.cpu_seconds / floor.cpu_seconds:.1f}x), "
            f"{ours.megabytes:,.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--categories", type=int, help="in place of the starter's five; also times rules for them")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
