"""Calls to AWS are typed, need no stubs to run, and go on from a throttled page."""

import subprocess
import sys
from pathlib import Path

import pytest

from orchestrator.aws.connection import pages
from orchestrator.aws.failures import AwsError
from orchestrator.sandbox import Fault
from tests.account.helpers import EVERYTHING
from tests.project import script

MISTAKES = """
from orchestrator.aws.connection import Aws, pages
def calls(aws: Aws) -> None:
    aws.bedrock.get_evaluation_job(jobIdentifier="right")["status"]
    aws.bedrock.get_evaluation_job(jobIdentifer="parameter")
    aws.bedrock.get_evaluation_job(jobIdentifier="field")["staus"]
    aws.s3.put_objet(Bucket="operation", Key="k")
    pages(aws.bedrock.list_evaluation_jobs, nameContain="parameter of a listing")
    pages(aws.bedrock.list_inference_profiles, typeEquals="CHOICE")
"""


def test_mypy_refuses_a_misspelt_parameter_field_operation_or_choice(tmp_path):
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    command = [sys.executable, "-m", "mypy", tmp_path / "mistakes.py"]
    said = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stdout
    assert {int(line.split(":")[1]) for line in said.splitlines() if ": error:" in line} == {5, 6, 7, 8, 9}, said


def test_the_stubs_are_never_loaded(project, aws):
    loaded_by_other_tests = set(sys.modules)
    aws.script = script()
    project.sign(**EVERYTHING)
    for command in ("doctor", "run", "usage", "setup", "cleanup"):
        assert project.cli(command).code == 0
    assert [name for name in sys.modules.keys() - loaded_by_other_tests if name.startswith("types_boto3")] == []


def test_a_throttled_page_is_asked_for_again_and_the_listing_does_not_restart(project, aws):
    throttles = [
        Fault(operation="ListServiceQuotas", code="TooManyRequestsException", after=after, times=1) for after in (3, 9)
    ]
    aws.script = script(page_size=2, faults=throttles)
    found = {each["subject"]: each["state"] for each in project.cli("doctor", "--json").json}
    assert found["candidate larger, quota"] == "ok"
    asked = aws.calls("ListServiceQuotas")
    served = [request.params.get("NextToken") for request in asked if request.status == 200]
    assert len(served) == len(set(served)) == len(asked) - 2
    assert len(served) > 30


def test_a_listing_that_repeats_its_token_is_an_error():
    with pytest.raises(AwsError, match="same page token"):
        list(pages(lambda **_: {"nextToken": "again"}))
