"""A team's own application on a schedule: its code, its files and its packages go with the step."""

import shutil
import sys

import pytest

from orchestrator import Evaluation, InputError
from orchestrator.schedule import own_files
from orchestrator.schedule.dependencies import pinned_dependencies
from tests.account.helpers import refused_by
from tests.project import RIGHT, WRONG

APP = """
from pathlib import Path
from scheduled_rules.replies import NAME

def answer(case):
    return Path("prompts", NAME).read_text()
"""


@pytest.fixture
def app(scheduled, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for folder in ("src/scheduled_rules", "prompts/.cache"):
        (scheduled.root / folder).mkdir(parents=True)
    scheduled.write("src/app.py", APP)
    scheduled.write("src/scheduled_rules/replies.py", "NAME = 'reply.txt'")
    scheduled.write("prompts/reply.txt", RIGHT)
    scheduled.write("prompts/.cache/left-behind", "")
    candidates = {"app": {"function": "src/app.py:answer", "files": ["prompts"]}}
    scheduled.configure(candidates=candidates, harness=None, prompt={"answer_field": "parts"})
    yield scheduled
    for name in [name for name in sys.modules if name.startswith("scheduled_rules")]:
        del sys.modules[name]


def refusal(project):
    refused = project.cli("schedule", "publish")
    assert refused.code == 2, refused.err
    return refused.err


def test_an_execution_needs_nothing_of_the_folder_and_the_steps_role_allows_it(app, aws, archive, execute):
    role = app.cli("setup", "--template").json["Resources"]["StepRolePolicy"]["Properties"]["PolicyDocument"]
    listed = app.cli("schedule", "publish", "--dry-run").out
    published = archive()
    for folder in ("src", "prompts"):
        shutil.rmtree(app.root / folder)

    assert execute(published)["verdict"] == "GO"
    assert refused_by(role, aws.requests) == []
    assert all(name in listed for name in ("src/app.py", "src/scheduled_rules/replies.py", "prompts/reply.txt"))
    assert "left-behind" not in listed


def test_it_is_the_variant_that_was_accepted_until_one_of_its_files_changes(app, archive, execute):
    accepted = app.run().json["run"]
    assert app.cli("accept", "latest", "--by", "Service manager").code == 0

    assert execute(archive())["verdict"] == "GO"
    assert len(Evaluation().runs()) == 2
    assert Evaluation().folder().manifest.variants == Evaluation().folder(accepted).manifest.variants

    app.write("prompts/reply.txt", WRONG)
    assert execute(archive())["verdict"] == "NO-GO"


def test_a_function_that_fails_on_every_row_fails_the_step(app, archive, execute):
    app.configure(candidates__app__files=None)

    assert "FileNotFoundError" in execute(archive())


@pytest.mark.parametrize("importer", ["src/scheduled_rules/replies.py", "scorers.py"])
def test_an_import_that_the_step_would_lack_names_its_package(app, importer):
    optional = "try:\n    import absent_everywhere\nexcept ImportError:\n    pass\n"
    app.write(importer, f"import json, boto3, orchestrator\n{optional}def f(row, answer):\n    import sklearn.metrics")
    if importer == "scorers.py":
        app.sign(scorers={"f": "scorers.py:f"})

    assert f"{importer} imports sklearn, which" in refusal(app)
    assert "Add scikit-learn to `schedule.packages`" in refusal(app)
    app.configure(schedule__packages=["Scikit_Learn"])
    assert app.cli("schedule", "publish").code == 0


def test_a_package_is_pinned_with_all_that_it_needs_unless_no_index_gave_it(tmp_path, monkeypatch):
    for name, needs in {"our_client": 'Requires-Dist: our-codec; extra == "fast"', "our_codec": ""}.items():
        (folder := tmp_path / f"{name}-1.2.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1.2\n{needs}")
    monkeypatch.syspath_prepend(tmp_path)

    added = set(pinned_dependencies(["our-client[fast]"]).split()) - set(pinned_dependencies().split())
    assert added == {b"our-client==1.2", b"our-codec==1.2"}
    (folder / "direct_url.json").write_text('{"url": "file:///src/codec", "dir_info": {"editable": true}}')
    with pytest.raises(InputError, match="our-codec was installed from a folder"):
        pinned_dependencies(["our-client[fast]"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"candidates__app__function": "../app.py:answer"}, "../app.py lies outside"),
        ({"candidates__app__files": ["../parts.csv"]}, "../parts.csv lies outside"),
        ({"candidates__app__files": ["prompt"]}, "there is no prompt"),
        ({"candidates__app__files": ["."]}, "takes in the history"),
        ({"candidates__app__files": ["signatures"]}, 'it has its own "signatures"'),
        ({"schedule__packages": ["openai>=1"]}, "schedule.packages"),
        ({"schedule__packages": ["never-installed"]}, "never-installed is not installed"),
    ],
)
def test_what_cannot_travel_is_refused(app, change, words):
    app.write("../app.py", "def answer(case): ...")
    app.configure(**change)

    assert words in refusal(app)


def test_files_past_the_limit_are_refused(app, monkeypatch):
    monkeypatch.setattr(own_files, "MOST_BYTES", len(RIGHT) - 1)

    assert "fetch the large ones from S3" in refusal(app)


def test_a_function_that_was_passed_in_is_sent_to_a_file(app):
    settings = app.settings | {"candidates": {"app": {"function": lambda case: "SEAL-1"}}}

    with pytest.raises(InputError, match="Put it in a file"):
        Evaluation(settings).schedule().publish()
