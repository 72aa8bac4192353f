"""A new metric and a new source, each one file and one line in a table, in a copy of the package."""

import csv
import io
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.project import criterion, script

PACKAGE = Path(__file__).parents[1] / "orchestrator"

METRIC = """
from orchestrator.metrics.metric import Metric

BRIEF = Metric(
    name="brief",
    meaning="the reply has under 30 characters",
    unit="rate",
    score=lambda answered: len(answered.answer.text) < 30,
    reads_truth=False,
    reads_reply=True,
)
"""

SOURCE = """
from dataclasses import replace

from orchestrator.metrics.metric import Metric
from orchestrator.records.evidence import Score
from orchestrator.scoring.replies import Reply, score_replies
from orchestrator.sources.source import AtOnce, Source


class Rulebook(Source):
    name, label = "rulebook", "book of rules"

    def serves(self, config, candidate):
        return True

    def metrics(self, config):
        return (Metric(name="rulebook.covered", meaning="a rule covers the row"),)

    def fingerprint(self, config, candidate, account):
        return {}

    def work(self, context):
        return AtOnce(self.look_up)

    def look_up(self, tasks):
        for task in tasks:
            task.folder.path.mkdir(parents=True, exist_ok=True)
            covered = [row.id for row in task.sample.rows if row.category == "written"]
            (task.folder.path / "covered.txt").write_text(" ".join(covered))
            task.end()

    def read(self, stored):
        covered, candidate = (stored.folder.path / "covered.txt").read_text().split(), stored.candidate
        replies = {row.id: Reply('{"parts": ["SEAL-1"]}' if row.id in covered else "?") for row in stored.sample.rows}
        found = score_replies(
            stored.sample, replies, form=candidate.answer, candidate=candidate.name, source=self.name, lost={}
        )
        own = {row.id: Score(float(row.id in covered)) for row in stored.sample.rows}
        return replace(found, scores=found.scores | {"rulebook.covered": own})
"""


def add(table, module, text, entry):
    """The new file, and its entry at the end of the table, with the import that the entry needs."""
    (table.parent / f"{module}.py").write_text(text)
    above, _, below = table.read_text().partition("\n)\n")
    table.write_text(f"from . import {module}\n{above}\n    {module}.{entry},\n)\n{below}")


@pytest.fixture
def extended(project, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "extended" / "orchestrator")
    add(package / "metrics/metric_table.py", "brevity", METRIC, "BRIEF")
    add(package / "sources/source_table.py", "rulebook", SOURCE, "Rulebook()")

    def command(*arguments):
        process = project.spawn(*arguments, env=os.environ | {"PYTHONPATH": str(package.parent)})
        out, err = process.communicate()
        assert out, err
        return out

    return command


def test_they_reach_the_signature_the_verdict_and_every_form_of_report(project, aws, extended):
    aws.script = script()
    checks = {"metric": "brief", "at_least": 0.9}, {"metric": "rulebook.covered", "at_least": 0.8}
    project.configure(criterion=criterion(*checks))

    signed = extended("sign", "--by", "Service manager")
    verdict = json.loads(extended("run", "--json"))

    assert "brief: at least 90.00%" in signed
    assert "rulebook.covered: at least 0.800" in signed
    assert verdict["verdict"] == "NO-GO"
    found = [(c["metric"], c["source"], c["estimate"], c["outcome"]) for c in verdict["candidates"]["larger"]["checks"]]
    assert found == [("brief", "harness", 1, "pass"), ("rulebook.covered", "rulebook", 0.7, "fail")]
    reports = {form: extended("report", "--format", form) for form in ("text", "html", "markdown", "junit", "csv")}
    for form, report in reports.items():
        assert "brief" in report, form
        assert "rulebook.covered" in report, form
    assert "the reply has under 30 characters" in reports["html"]
    assert "book of rules" in reports["html"]
    lines = csv.DictReader(io.StringIO(reports["csv"]))
    assert sum(float(line["match"]) for line in lines if line["source"] == "rulebook") == 14


@pytest.mark.parametrize("metric", ["Coherence", "Helpfulness", "Relevance", "Faithfulness", "FollowingInstructions"])
def test_sign_warns_of_a_criterion_that_wrong_answers_would_pass(project, metric):
    project.write("judge.yaml", {"model": "amazon.nova-pro-v1:0", "metrics": [f"Builtin.{metric}"]})

    signed = project.sign(
        jobs={"judge": "judge.yaml"}, criterion=criterion({"metric": f"judge.{metric}", "at_least": 0.8})
    )

    assert "wrong answers would pass" in signed.out
