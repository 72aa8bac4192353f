"""The GitHub Actions workflow of the manual."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from orchestrator import Evaluation
from orchestrator.sandbox import Reply
from tests.project import WRONG, history, script

WORKFLOW = Path(__file__).parents[2] / "docs" / "github-workflow.yml"
STEPS = YAML(typ="safe").load(WORKFLOW)["jobs"]["evaluate"]["steps"]
SCRIPTS = {step["name"]: step["run"] for step in STEPS if "run" in step}


def test_no_expression_is_pasted_into_a_shell():
    assert len(SCRIPTS) == 4
    assert [name for name, text in SCRIPTS.items() if "${{" in text] == []


@pytest.mark.skipif(not (shutil.which("actionlint") or os.environ.get("CI")), reason="actionlint is not installed")
def test_actionlint_finds_nothing():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, encoding="utf-8", check=False)
    assert done.stdout == ""
    assert done.returncode == 0


def test_the_workflow_sets_up_a_python_that_the_product_installs_on():
    (version,) = (step["with"]["python-version"] for step in STEPS if "setup-python" in step.get("uses", ""))
    assert version == (WORKFLOW.parents[1] / ".python-version").read_text().strip()


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("jq")), reason="needs bash and jq, as a runner has")
@pytest.mark.parametrize(("wrong", "code", "words"), [("<phone", 3, "NO-GO"), ("no row", 6, "not final")])
def test_anything_but_a_final_go_fails_the_gate_and_is_summarised(project, aws, tmp_path, wrong, code, words):
    def step(name):
        variables = {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "posted.md"),
        }
        return subprocess.run(["bash", "-eo", "pipefail", "-c", SCRIPTS[name]], env=variables, check=False).returncode

    aws.script = script(Reply(prompt=wrong, text=WRONG))
    project.rows(history(written=42, phone=18))
    project.configure(sample__holdout=20)
    Evaluation().sign(by="Service manager")

    assert step("Evaluate what changed") == code
    assert step("Write the summary") == 0
    assert words in (tmp_path / "posted.md").read_text().splitlines()[0]
