"""Run the tutorial, and write what each command prints into it and into the README. A test fails when they differ."""

import contextlib
import csv
import itertools
import os
import random
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from typer.testing import CliRunner

from orchestrator.cli import app

ROOT = Path(__file__).parents[1]
HISTORY = ROOT / "docs/tickets.csv"
TUTORIAL = ROOT / "docs/tutorial.md"
STEP = re.compile(r"```console\n\$ (bedrock-eval .*)\n(?s:.*?)```")
MASKS = {
    r"\d{8}-\d{6}-[0-9a-f]{4}": "<run>",
    r"\d{4}-\d\d-\d\d( \d\d:\d\d UTC)?": "<date>",
    r"(?<=could not be asked) \(\w+\)": "",
}
NO_AWS = {
    "AWS_ACCESS_KEY_ID": "none",
    "AWS_SECRET_ACCESS_KEY": "none",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}
"""`init` asks AWS which models a Region has. The tutorial shows what it does without an answer."""

TEAMS = {
    "billing": (["invoice", "refund", "card payment", "receipt"], ["is wrong", "never arrived", "was sent twice"]),
    "access": (["password", "login code", "account", "reset link"], ["is locked", "has expired", "is refused"]),
    "delivery": (["parcel", "courier", "pallet", "tracking page"], ["is late", "went missing", "shows no progress"]),
}
OFFICES = ["Perth", "Darwin", "Hobart", "Cairns", "Albany", "Broome", "Mackay", "Dubbo", "Mildura", "Bendigo"]
TIMES = ["again", "since Monday", "today", "this month", "as before"]


def write_history() -> None:
    """800 synthetic support tickets. 3% of them went to a team that was picked at random."""
    chance = random.Random(1)
    tickets = [
        (f"Our {thing} {trouble} {time} at the {office} office", team)
        for team, (things, troubles) in TEAMS.items()
        for thing, trouble, office, time in itertools.product(things, troubles, OFFICES, TIMES)
    ]
    chance.shuffle(tickets)
    with HISTORY.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "message", "channel", "team"])
        for number, (message, team) in enumerate(tickets[:800], start=1):
            channel = "phone" if chance.random() < 0.3 else "email"
            table.writerow([number, message, channel, chance.choice(list(TEAMS)) if chance.random() < 0.03 else team])


def printed_by(command: str) -> str:
    result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False, env={"COLUMNS": "110"})
    printed = result.stdout or result.stderr
    for pattern, mask in MASKS.items():
        printed = re.sub(pattern, mask, printed)
    return f"{printed}[exit code {result.exit_code}]\n" if result.exit_code else printed


def refreshed() -> dict[Path, str]:
    """Both pages, with today's output. The commands run in the current folder, which must be empty."""
    shutil.copy(HISTORY, ".")
    printed = {command: printed_by(command) for command in STEP.findall(TUTORIAL.read_text())}
    return {
        page: STEP.sub(lambda step: f"```console\n$ {step[1]}\n{printed[step[1]]}```", page.read_text())
        for page in (TUTORIAL, ROOT / "README.md")
    }


if __name__ == "__main__":
    write_history()
    os.environ.update(NO_AWS)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for page, text in refreshed().items():
            page.write_text(text, newline="\n")
