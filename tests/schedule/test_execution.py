"""The definition's own entry point, from an older Python and with a real install, so it needs a package index."""

import json
import os
import re
import subprocess
from importlib.metadata import version
from itertools import count

import pytest

from orchestrator.sandbox import ModelFault, Reply
from tests.project import BUCKET, CALLS, REGION, RIGHT, WRONG, script
from tests.schedule.sagemaker_standin import execute, make_image

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the processing step runs on Linux")


@pytest.fixture(scope="module")
def stock_image(tmp_path_factory):
    variables = make_image(folder := tmp_path_factory.mktemp("image"))
    if variables is None and not os.environ.get("CI"):
        pytest.skip("there is no Python as old as a stock image's")
    found = subprocess.run(["python3", "-c", "lazy import json"], env=variables, cwd=folder, capture_output=True)
    assert b"SyntaxError" in found.stderr
    return variables


@pytest.fixture
def image(sdk, request):
    """Made only once it is known that the test will run."""
    return dict(request.getfixturevalue("stock_image"))


@pytest.fixture
def settings():
    """Changes to the evaluation, for a test to override."""
    return {}


@pytest.fixture
def start(image, scheduled, settings, aws, tmp_path, monkeypatch):
    """Creates the schedule, with an outdated jmespath. Each call is one execution, on an empty disk."""
    scheduled.write("app.py", "import iniconfig\ndef answer(case): return iniconfig.IniConfig('app.ini')['a']['reply']")
    scheduled.write("app.ini", f"[a]\nreply = {RIGHT}")
    scheduled.configure(**settings)
    (outdated := tmp_path / "outdated" / "jmespath-1.0.1.dist-info").mkdir(parents=True)
    (outdated / "METADATA").write_text("Name: jmespath\nVersion: 1.0.1\n")
    monkeypatch.syspath_prepend(outdated.parent)
    created = scheduled.cli("schedule", "create")
    assert created.code == 0, created.err
    session, numbers = aws.session(REGION), count()
    described = session.client("sagemaker").describe_pipeline(PipelineName="bedrock-eval-trial")

    def once():
        aws.requests.clear()
        variables = {**image, **aws.environment(REGION)}
        disk = tmp_path / f"disk-{next(numbers)}"
        return execute(json.loads(described["PipelineDefinition"]), session.client("s3"), disk, variables)

    return once


def notices(aws):
    return [(request.params["Subject"], request.params["Message"]) for request in aws.calls("Publish")]


def test_only_a_go_passes_the_condition_and_each_change_of_verdict_is_told(start, scheduled, aws):
    def publish(prompt):
        scheduled.write("user.j2", prompt)
        assert scheduled.cli("schedule", "publish").code == 0

    (scheduled.root.parent / "parts.csv").rename(away := scheduled.root.parent / "away")
    go = start()
    assert go.failed_step is None, go.log
    assert notices(aws) == [], go.log
    assert ["Parts: SEAL-1" in call.prompt for call in aws.calls(*CALLS)] == [True] * 20
    installed = dict(re.findall(r"^ \+ ([\w-]+)==(\S+)", go.log, re.MULTILINE))
    assert installed == {name: version(name) for name in installed}
    assert installed["jmespath"] == "1.0.1"
    assert "awscrt" in installed
    assert "pytest" not in installed
    away.rename(scheduled.root.parent / "parts.csv")

    publish("Harmful: {{ text }}")
    aws.script = script(Reply(prompt="<phone", text=WRONG))
    no_go = start()
    assert no_go.failed_step == "NotGo", no_go.log
    assert "NO-GO" in no_go.message
    assert "Failed (2): match; match in phone." in no_go.message
    ((subject, message),) = notices(aws)
    assert subject == "bedrock-eval-trial: NO-GO"
    assert "It was GO" in message

    scheduled.configure(harness__attempts=1)
    publish("Unlucky: {{ text }}")
    aws.script = script(model_faults=[ModelFault(kinds=["unavailable"], prompt="<phone", times=3)])
    inconclusive = start()
    assert inconclusive.failed_step == "NotGo", inconclusive.log
    assert "INCONCLUSIVE" in inconclusive.message
    assert "Not settled (2): match; match in phone." in inconclusive.message
    assert [subject for subject, _ in notices(aws)] == ["bedrock-eval-trial: INCONCLUSIVE"]

    assert [run["state"] for run in scheduled.cli("status", "--json").json] == ["GO", "NO-GO", "INCONCLUSIVE"]
    manifests = [json.loads(path.read_bytes()) for path in scheduled.root.glob("runs/*/run.json")]
    assert {(m["slice"], m["pieces"][0]["place"]) for m in manifests} == {("working", "SageMaker ml.t3.medium")}
    assert "INCONCLUSIVE" in scheduled.cli("schedule", "show").out


@pytest.mark.parametrize(
    ("key", "said"),
    [(".whl", "Installing bedrock-eval ended with exit code"), (".zip", "The evaluation ended with exit code 1")],
    ids=["install", "crash"],
)
def test_a_step_that_breaks_fails_the_pipeline_and_notifies(start, aws, key, said):
    s3 = aws.session(REGION).client("s3")
    (damaged,) = (item["Key"] for item in s3.list_objects_v2(Bucket=BUCKET)["Contents"] if item["Key"].endswith(key))
    s3.put_object(Bucket=BUCKET, Key=damaged, Body=b"not an archive")

    execution = start()

    assert execution.failed_step == "Evaluate", execution.log
    assert execution.message.startswith(said), execution.log
    assert notices(aws) == [("bedrock-eval-trial: FAILED", execution.message)]


APP = {"candidates": {"app": {"function": "app.py:answer", "files": ["app.ini"]}}, "schedule__packages": ["iniconfig"]}


@pytest.mark.parametrize("settings", [APP])
def test_a_function_runs_with_its_files_and_its_packages(start):
    execution = start()

    assert execution.failed_step is None, execution.log
    assert f"+ iniconfig=={version('iniconfig')}" in execution.log


def test_a_step_that_cannot_get_its_python_says_so(start, aws, image):
    image["PATH"] = image["PATH"].partition(os.pathsep)[0]
    image["UV_NO_MANAGED_PYTHON"] = "1"

    execution = start()

    assert execution.failed_step == "Evaluate", execution.log
    assert execution.message.startswith("Getting Python 3.15 ended"), execution.log
    assert notices(aws) == [("bedrock-eval-trial: FAILED", execution.message)]
