"""A small evaluation on disk, driven through the real command."""

import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from orchestrator.cli import app
from orchestrator.sandbox import Reply, Script

REGION = "ap-southeast-2"
BUCKET = "test-evaluations"
ROLE = "arn:aws:iam::000000000000:role/sandbox-evaluation"

LARGER = "au.anthropic.claude-sonnet-4-5-20250929-v1:0"
CHEAPER = "amazon.nova-lite-v1:0"
JUDGE = "amazon.nova-pro-v1:0"
RIGHT = '{"parts": ["SEAL-1"]}'
WRONG = '{"parts": ["PUMP-9"]}'

BOTH = {"larger": {"model": LARGER}, "cheaper": {"model": CHEAPER}}
HARNESS = {"concurrency": 4, "backoff_seconds": 0.001}
PROGRAMMATIC = {"programmatic": {}, "poll_seconds": 0.01}
JUDGED = {"judge": "judge.yaml", "poll_seconds": 0.01}
CALLS = ("Converse", "ConverseStream")


def history(**counts):
    """Rows whose truth is SEAL-1, with texts such as "<phone 3>" for a script to pick out."""
    return [
        {"id": f"{category}-{n}", "text": f"<{category} {n}>", "category": category, "truth": "SEAL-1"}
        for category, count in counts.items()
        for n in range(count)
    ]


def script(*replies, **options):
    """An instant sandbox in which every reply is right, unless one of `replies` says otherwise."""
    return Script(**{"delay": 0, "job_seconds": 0, "replies": [*replies, Reply(text=RIGHT)], **options})


def criterion(*checks, rule="estimate"):
    return {"rule": rule, "checks": list(checks)}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def check(self, metric, category=None, candidate="larger"):
        checks = self.json["candidates"][candidate]["checks"]
        return next(check for check in checks if (check["metric"], check["category"]) == (metric, category))


class Project:
    """Twenty rows in two categories, one candidate, a harness, and a bar of 88% with floors of 80%."""

    def __init__(self, root: Path):
        self.root = root
        self.settings = {
            "name": "trial",
            "aws": {"region": REGION, "bucket": BUCKET, "role_arn": ROLE},
            "history": {
                "path": "history.csv",
                "columns": {"id": "id", "text": "text", "category": "category", "truth": "truth"},
                "list_separator": ";",
            },
            "sample": {"size": 20, "seed": 1},
            "prompt": {"user": "user.j2", "answer_field": "parts", "max_tokens": 100},
            "candidates": {"larger": {"model": LARGER}},
            "harness": HARNESS,
            "criterion": criterion({"metric": "match", "at_least": 0.88, "each_category_at_least": 0.8}),
        }
        self.write("user.j2", "Callout: {{ text }}")
        self.write("judge.yaml", {"model": JUDGE, "metrics": ["Builtin.Correctness"]})
        self.rows(history(written=14, phone=6))
        self.configure()

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        (self.root / name).write_text(text)

    def rows(self, rows):
        with (self.root / "history.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def configure(self, **blocks):
        """Replace top-level blocks; None removes one. `sample__size=10` sets a key within a block."""
        for name, value in blocks.items():
            *parents, key = name.split("__")
            block = self.settings
            for parent in parents:
                block[parent] = dict(block.get(parent, {}))
                block = block[parent]
            if value is None:
                block.pop(key, None)
            else:
                block[key] = value
        self.write("evaluation.yaml", self.settings)

    def cli(self, *arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        return Outcome(result.exit_code, result.stdout, result.stderr)

    def spawn(self, *arguments, **options):
        """The command in a process of its own, to be killed or raced."""
        command = [sys.executable, "-m", "orchestrator", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.root, **{**pipes, **options})

    def sign(self, **blocks):
        self.configure(**blocks)
        signed = self.cli("sign", "--by", "Service manager")
        assert signed.code == 0, signed.err
        return signed

    def run(self, *flags):
        return self.cli("run", "--json", *flags)

    def folder(self, outcome):
        return self.root / "runs" / outcome.json["run"]
