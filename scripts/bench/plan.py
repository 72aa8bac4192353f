"""`plan` and `sign` on the starter, and then on a history with many categories under each allocation.

    python scripts/bench/plan.py [--categories COUNT] [--size ROWS]

Each command runs three times, and the least processor time counts.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from workload import COMMAND, timed, write_starter

ROWS_A_CATEGORY = 200
PLAN, SIGN = "plan --offline", "sign --by Benchmark"


def show(case: str, folder: Path, *commands: str) -> None:
    for command in commands:
        turns = []
        for _ in range(3):
            shutil.rmtree(folder / "signatures", ignore_errors=True)
            timed([*COMMAND, "sample"], folder)
            turns.append(timed([*COMMAND, *command.split()], folder))
        best = min(turns, key=lambda turn: turn.cpu_seconds)
        print(f"{case}, {command.split()[0]}: {best.cpu_seconds:.1f} s, {best.megabytes:,.0f} MB")


def main(folder: Path, categories: int, size: int) -> None:
    timed([*COMMAND, "init"], folder)
    show("The starter", folder, PLAN, SIGN)
    starter = write_starter(folder, rows=ROWS_A_CATEGORY * categories, categories=categories)
    sized = starter.replace("size: 1000", f"size: {size}").replace("holdout: 1000", "")
    for allocation in ("waves", "proportional", "decisive"):
        (folder / "evaluation.yaml").write_text(sized.replace("allocation: waves", f"allocation: {allocation}"))
        show(f"{categories:,} categories, {allocation}", folder, PLAN)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--categories", type=int, default=500)
    parser.add_argument("--size", type=int, default=5_000, help="of the sample")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
