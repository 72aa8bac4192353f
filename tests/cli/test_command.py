"""The command as a program: starting up, the starter, and output wherever it goes."""

import gc
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from orchestrator import Evaluation, InputError
from tests.project import history, script


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "orchestrator", "run", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()

    assert "typer" in loaded
    assert not {"boto3", "botocore", "numpy", "jinja2", "jsonschema", "msgspec", "rich.console"} & set(loaded)


def test_the_list_of_commands_cuts_no_summary_short(project):
    commands = project.cli("--help").out.partition("Commands:")[2]

    assert "accept" in commands
    assert "..." not in commands


def test_the_version_is_the_distributions(project):
    assert project.cli("--version").out == f"bedrock-eval {version('bedrock-eval-orchestrator')}\n"


def test_a_shell_can_complete_a_command(project):
    asking = {"_BEDROCK_EVAL_COMPLETE": "complete_bash", "COMP_WORDS": "bedrock-eval sa", "COMP_CWORD": "1"}
    with project.spawn(env=os.environ | asking) as process:
        assert process.communicate()[0].split() == ["sample", "sandbox"]


def test_the_demo_shows_a_candidate_that_is_fine_overall_and_fails_one_category(project):
    done = project.cli("demo", "demo")
    verdict = project.cli("report", *project.root.glob("demo/runs/2*"), "--format", "junit").out

    assert done.code == 0
    assert "SANDBOX GO (final)" in done.out
    assert "Overall it looks fine, at 9" in " ".join(done.out.split())
    for candidate in ("larger", "cheaper"):
        assert f"{candidate}, programmatic job: Completed" in done.err
        assert f"{candidate}, judge job: Completed" in done.err
    assert "cheaper: NO-GO" in done.out
    assert 'For "phone" cases, the share of right answers is' in done.out
    assert len(done.out.splitlines()) < 24
    assert verdict.count("<failure") == 1


def test_init_keeps_samples_out_of_git_and_overwrites_nothing(project):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd="new", capture_output=True, text=True, check=True).stdout

    project.cli("init", "new")
    project.cli("sign", "--by", "Service manager", "--config", "new/evaluation.yaml")
    git("init")
    tracked = {line.split("/")[0] for line in git("ls-files", "--others", "--exclude-standard").splitlines()}
    assert tracked == {".gitignore", "datasets", "evaluation.yaml", "judge_configs", "signatures", "templates"}

    project.write("new/evaluation.yaml", "name: edited")
    refused = project.cli("init", "new")
    assert refused.code == 2
    assert (project.root / "new/evaluation.yaml").read_text() == "name: edited"


def test_piped_output_in_an_ascii_locale_is_plain_and_a_name_cannot_steer_the_terminal(project, aws):
    aws.script = script()
    project.rows(history(**{"café [bold]": 14, "red\x1b[31m": 6}))
    project.sign()
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "NO_COLOR": "1"}

    for command in ("sample", "run", "report"):
        with project.spawn(command, env=os.environ | ascii_only) as process:
            out, err = process.communicate()
        assert process.returncode == 0
        assert ("[bold]" in out) == (command != "run")
        assert "\x1b" not in out + err


def test_detach_status_and_stop_work_across_sandbox_processes(project):
    project.sign(aws=None, harness=None, jobs={"programmatic": {}})

    assert project.run("--sandbox", "--detach").code == 5
    (listed,) = project.cli("status", "--sandbox", "--json").json
    assert listed["state"] == "unfinished"
    assert listed["sandbox"] is True
    assert len(listed["jobs"]) == 1
    assert project.run("--sandbox").json["run"] == listed["run"]
    assert "SANDBOX" in project.cli("stop", "--sandbox").out


def test_the_sandbox_command_serves_any_boto3_client(project):
    with project.spawn("sandbox") as server:
        variables = {}
        while "AWS_ENDPOINT_URL" not in variables:
            name, _, value = server.stdout.readline().strip().partition("=")
            variables[name] = value
            assert name, server.stderr.read()
        asking = "import boto3; print(boto3.client('sts', 'us-east-1').get_caller_identity()['Account'])"
        answer = subprocess.run(
            [sys.executable, "-c", asking], env=os.environ | variables, capture_output=True, text=True
        )
        server.kill()

    assert answer.stdout == "000000000000\n"


def test_a_call_leaves_the_programs_garbage_collection_as_it_was_even_when_it_fails(project):
    before = gc.get_threshold()
    with pytest.raises(InputError, match="no run yet"):
        Evaluation().findings()
    assert gc.get_threshold() == before
