"""Every command and API call with five candidates, at 1,000 rows and at 10,000.

The sandbox runs in this process and each command in its own, so the processor time and memory are the product's.
`stop` finds a finished run. `schedule create` is a dry run, and needs the `sagemaker` extra.
"""

import argparse
import csv
import json
import sys
import tempfile
import time
from pathlib import Path

from workload import COMMAND, CRITERION, REGION, Timing, timed, write_evaluation

from orchestrator.sandbox import Reply, Sandbox, Script

MODELS = ("nova-micro", "nova-lite", "nova-pro", "titan-text-lite", "titan-text-express")
BUCKET = "benchmark"
POLL_SECONDS = 1
CONDITION = {
    "outcome": "second_trip",
    "expected_fall": 0.4,
    "cases_per_week": 200,
    "comparison_weeks": 26,
    "rate_today": 0.2,
}

ROLES = "arn:aws:iam::000000000000:role"
ANSWERS = {"text": "text", "truth": "truth", "category": "category", "region": REGION}
OPTIONS = " ".join(f"--{option} {answer}" for option, answer in ANSWERS.items())

STEPS = {
    "init": ("init starter", "init('starter-by-api')"),
    "init --history": (
        f"init fitted --history history.csv {OPTIONS}",
        f"init('fitted-by-api', history='history.csv', **{ANSWERS})",
    ),
    "sample": ("sample", "sample()"),
    "plan": ("plan --offline", "plan(offline=True)"),
    "sign": ("sign --by Benchmark", "sign(by='Benchmark')"),
    "doctor": ("doctor", "doctor()"),
    "try": ("try", "try_rows()"),
    "run": ("run", None),
    "mistakes": ("mistakes", "mistakes()"),
    "usage": ("usage", "usage()"),
    "run --if-changed": ("run --if-changed", "run(if_changed=True)"),
    "status": ("status", "status()"),
    "stop": ("stop", "stop()"),
    "report": ("report", "report()"),
    "report, as CSV": ("report --format csv", "report(form='csv')"),
    "compare": ("compare", "compare()"),
    "review export": ("review export", "export_review('api.csv')"),
    "accept": ("accept latest --by Benchmark", "accept(by='Benchmark')"),
    "export": ("export -o exported", "export('exported-by-api')"),
    "pilot": ("pilot pilot.csv", "pilot('pilot.csv')"),
    "review import": ("review import review.csv", "import_review('review.csv')"),
    "setup": ("setup", "setup()"),
    "cleanup": ("cleanup", "cleanup()"),
    "schedule publish": ("schedule publish", "schedule().publish()"),
    "schedule create": ("schedule create --dry-run", "schedule().definition()"),
}


def api(call: str) -> list[str]:
    return [sys.executable, "-c", f"from orchestrator import Evaluation; Evaluation().{call}"]


def write_pilot(path: Path, cases: int) -> None:
    """A case on each line. Second trips fall from one in five to one in fifty, so the condition is met."""
    arms = {"comparison": 5, "pilot": 50}
    lines = (f"{arm}-{n},{arm},{'no' if n % gap else 'yes'}\n" for arm, gap in arms.items() for n in range(cases // 2))
    path.write_text("".join(["id,arm,second_trip\n", *lines]))


def mark_sheet(folder: Path) -> None:
    with (folder / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = [line | {"mark": "yes"} for line in csv.DictReader(file)]
    with (folder / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([lines[0], *(line.values() for line in lines)])


def add_schedule(folder: Path) -> None:
    """Last of all, since it moves the state to S3."""
    settings = json.loads((folder / "evaluation.yaml").read_text())
    settings["aws"]["state"] = "s3"
    settings["schedule"] = {"role_arn": f"{ROLES}/step", "trigger_role_arn": f"{ROLES}/trigger"}
    (folder / "evaluation.yaml").write_text(json.dumps(settings))


BEFORE = {"review import": mark_sheet, "schedule publish": add_schedule}


def measure(folder: Path, rows: int) -> dict[str, list[Timing]]:
    script = Script(delay=0, job_seconds=0, replies=[Reply(text='{"parts": ["SEAL-1"]}')])
    with Sandbox(folder / "aws", script=script) as sandbox:
        write_evaluation(
            folder,
            rows=rows,
            characters=500,
            aws={"region": REGION, "bucket": BUCKET, "role_arn": sandbox.provision(REGION, BUCKET)},
            candidates={name: {"model": f"amazon.{name}-v1:0"} for name in MODELS},
            harness={},
            jobs={"programmatic": {}, "judge": "judge.yaml", "poll_seconds": POLL_SECONDS},
            quota={"peak_calls_per_minute": 1, "tokens_per_minute": 1e9},
            criterion=CRITERION | {"conditions": [CONDITION]},
        )
        judge = {"model": "amazon.nova-pro-v1:0", "metrics": ["Builtin.Correctness"]}
        (folder / "judge.yaml").write_text(json.dumps(judge))
        write_pilot(folder / "pilot.csv", max(rows, 1_000))
        timings = {}
        for name, (arguments, call) in STEPS.items():
            if name in BEFORE:
                BEFORE[name](folder)
            timings[name] = [timed([*COMMAND, *arguments.split()], folder, sandbox.url)]
            if name == "run":
                tail = time.time() - sandbox.calls("CreateEvaluationJob")[-1].at
                print(f"{rows:,} rows: run ended {tail:.1f} s after its last job, polling every {POLL_SECONDS} s")
            timings[name] += [timed(api(call), folder, sandbox.url)] if call else []
        return timings


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(Path(scratch) / str(rows), rows) for rows in sizes)
    print(f"{'Processor seconds':18}" + "".join(f"{f'{rows:,} rows: command, API, MB':>36}" for rows in sizes))
    for name in STEPS:
        cells = [
            f"{' '.join(f'{t.cpu_seconds:6.2f}' for t in size[name]):>28} {size[name][0].megabytes:7,.0f}"
            for size in (small, large)
        ]
        ours, theirs = large[name][0], small[name][0]
        ratios = f"{ours.cpu_seconds / theirs.cpu_seconds:5.1f}x {ours.megabytes / theirs.megabytes:5.1f}x"
        print(f"{name:18}{''.join(cells)} {ratios}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000, 10_000])
    main(parser.parse_args().rows)
