"""Small synthetic exports, and `init` run on them."""

import csv
import json
from pathlib import Path

from orchestrator.api import Evaluation
from tests.project import REGION

FAULTS = ("Power", "Screen", "Motor", "Switch", "Cable")
ROWS = range(60)


def column(cell):
    return [cell(n) for n in ROWS]


TEXTS = column(lambda n: f"unit {n} will not start today")
LABELS = column(lambda n: FAULTS[n % 5])


def export(name="a.csv", /, encoding="utf-8", **columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    with Path(name).open("w", encoding=encoding, newline="") as file:
        if name.endswith(".jsonl"):
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            csv.writer(file).writerows([columns, *(row.values() for row in rows)])
    return name


def init(project, history, *options):
    return project.cli("init", "--region", REGION, "--history", history, *options)


def fitted(project, history, *options):
    outcome = init(project, history, *options)
    assert outcome.code == 0, outcome.err
    return Evaluation().workspace().config.settings


def refusal(project, history, *options):
    outcome = init(project, history, *options)
    assert outcome.code == 2, outcome.out
    assert not (project.root / "evaluation.yaml").exists()
    return " ".join(outcome.err.split())


def sampled():
    return Evaluation().sample().working.rows


def job_lines():
    return [json.loads(line) for line in Evaluation().sample().datasets[0].read_text().splitlines()]
