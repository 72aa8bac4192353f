"""A run of functions and files alone."""

import re

import pytest

from tests.project import history

GIVEN = {"app": {"function": "app.py:answer"}, "old": {"answers": {"column": "said"}}}
OF_AWS = re.compile(r".{0,60}\b(?:harness|Region|AWS)\b.{0,40}", re.IGNORECASE)


@pytest.mark.parametrize("names", [["app", "old"], ["old"]])
def test_it_never_speaks_of_the_harness_a_region_or_aws(project, names):
    project.rows([row | {"said": "SEAL-1"} for row in history(written=14, phone=6)])
    project.write("app.py", "def answer(case):\n    return 'SEAL-1'\n")
    project.sign(candidates={name: GIVEN[name] for name in names}, aws=None, harness=None, prompt=None)

    reports = [("report", "--format", form) for form in ("text", "html", "markdown", "junit")]
    outcomes = [project.cli(*command) for command in (("run",), ("status",), *reports)]

    assert [outcome.code for outcome in outcomes] == [0] * 6
    said = OF_AWS.findall("\n".join(outcome.out + outcome.err for outcome in outcomes))
    assert not said, "\n".join(said)
