"""An export, imported as production would, beside what the harness sent and how the run read the replies."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import boto3
import pytest

from orchestrator.api import Evaluation
from orchestrator.sandbox import Guardrail, Reply
from tests.photos import photo
from tests.project import BOTH, CALLS, CHEAPER, LARGER, PROGRAMMATIC, REGION, WRONG, history, script

AWKWARD = "\"\"\" ''' \\N{x} {x} %s\r\nimport sys; sys.exit(9) # é {{ text }}"
RETRIEVING = (
    "{% for e in examples %}{{ e.text }}: {{ e.truth }}\n{% endfor %}"
    "{% for p in catalogue %}{{ p.Code }} {% endfor %}{{ text }}"
)
TOOL = {"name": "pick", "inputSchema": {"json": {"type": "object", "properties": {"parts": {"type": "array"}}}}}
GUARDRAIL = {"id": "gr4x8k2m9q1z", "version": "3"}
MANAGED = f"arn:aws:bedrock:{REGION}:000000000000:prompt/ABCDEFGHIJ:2"
MESSAGES = [("user", "It drips"), ("assistant", "{}"), ("user", "{% raw {{callout}} at {{site}}")]
VERSION = {
    "templateType": "CHAT",
    "templateConfiguration": {"chat": {"messages": [{"role": r, "content": [{"text": t}]} for r, t in MESSAGES]}},
    "inferenceConfiguration": {"text": {"maxTokens": 300, "temperature": 0.5}},
}
CHAT = [("assistant", "Hello"), ("user", " It leaks "), ("assistant", "Where?")]
WITH_FILES = {"history__columns__images": "photo", "history__columns__documents": "report"}
KINDS = {
    "plain": {},
    "awkward template": {"prompt__user": "awkward.j2"},
    "settings": {
        "prompt__system": "system.j2",
        "prompt__cache": True,
        "prompt__structured_output": True,
        "prompt__temperature": 0.0,
        "prompt__stop_sequences": ["END"],
        "prompt__model_fields": {"top_k": 5},
    },
    "context and lists": {
        "prompt__user": "lists.j2",
        "prompt__catalogue": "parts.csv",
        "history__context": {"site": "site"},
        "sample__label_list": 5,
    },
    "examples and excerpt": {
        "prompt__user": "retrieving.j2",
        "prompt__examples": {"nearest": 3},
        "prompt__catalogue": {"path": "parts.csv", "nearest": 2},
        "history__columns__date": "day",
        "history__columns__group": "site",
    },
    "files and turns": WITH_FILES | {"history__columns__messages": "chat"},
    "files left out": WITH_FILES | {"prompt__send_files": False},
    "tool, guardrail and tier": {
        "candidates": {"larger": {"model": CHEAPER}},
        "prompt__tool": "tool.json",
        "prompt__guardrail": GUARDRAIL,
        "prompt__service_tier": "flex",
    },
    "managed": {"prompt": {"managed": MANAGED, "answer_field": "parts"}, "history__context": {"site": "site"}},
}


@pytest.fixture
def trial(project, aws):
    aws.script = script(prompts={"ABCDEFGHIJ:2": VERSION})
    rows, chat = history(written=20), json.dumps([{"role": role, "content": text} for role, text in CHAT])
    for n, row in enumerate(rows):
        row.update(site=f"site {n % 7}", day=f"2026-01-{n + 1:02}", photo=f"{n}.png", report=f"{n}.txt", chat=chat)
        (project.root / row["photo"]).write_bytes(photo(n))
        project.write(row["report"], f"Report {n}")
    project.rows(rows)
    project.write("tool.json", TOOL)
    project.write("parts.csv", "code,name\nPUMP-9,pump\nBELT-2,belt\nSEAL-1,seal\n")
    project.write("system.j2", "Pick parts.")
    project.write("awkward.j2", AWKWARD)
    project.write("lists.j2", "{{ site }} {{ labels | join }} {{ catalogue | length }} {{ text }}")
    project.write("retrieving.j2", RETRIEVING)
    project.configure(sample__size=8, harness__stream=False, criterion__checks=[{"metric": "match", "at_least": 0.5}])
    return project


@pytest.fixture
def imported(project, monkeypatch):
    def export(*flags):
        done = project.cli("export", "-o", "out", *flags)
        assert done.code == 0, done.err
        monkeypatch.syspath_prepend(project.root / "out")
        return importlib.import_module("evaluated")

    yield export
    for name in [name for name in sys.modules if name.partition(".")[0] == "evaluated"]:
        del sys.modules[name]


def ran(project, *flags, **blocks):
    project.sign(**blocks)
    outcome = project.run(*flags)
    assert outcome.out, outcome.err
    return Evaluation().findings().run


def received(aws):
    """Each Converse call as it came over the wire, less what only ties it to a run."""
    calls = [request for request in aws.requests if request.operation in CALLS]
    bare = ({k: v for k, v in call.params.items() if k not in ("modelId", "requestMetadata")} for call in calls)
    return [repr((call.model, sorted(params.items()))) for call, params in zip(calls, bare, strict=True)]


def ask(evaluated, row):
    client = boto3.client("bedrock-runtime", region_name=REGION)
    files = [(file.path.partition(".")[2], Path(file.path).read_bytes()) for file in row.files or ()]
    beside = {"context": row.context, "date": row.date, "group": row.group, "turns": CHAT if row.turns else ()}
    return evaluated.answer(client, row.text, files=files, **beside)


def record(project):
    return json.loads((project.root / "out/export.json").read_text())


def said(outcome):
    return " ".join((outcome.out + outcome.err).split())


@pytest.mark.parametrize("kind", KINDS)
def test_the_exported_module_sends_what_the_harness_sent(trial, aws, imported, kind):
    run = ran(trial, **KINDS[kind])
    harness = received(aws)
    trial.write("user.j2", "Edited since: {{ text }}")
    evaluated = imported()
    assert [ask(evaluated, row).items for row in run.sample.rows] == [("SEAL-1",)] * 8
    assert set(received(aws)[len(harness) :]) == set(harness)


@pytest.mark.parametrize("blocks", [{}, {"prompt__answer_field": None}, KINDS["tool, guardrail and tier"]])
def test_the_exported_module_reads_each_reply_as_the_run_did(trial, aws, imported, blocks):
    replies = [
        {"text": '```json\n{"parts": ["A", "B", "A"]}\n```'},
        {"text": '{"parts": ["A"]} or {"parts": ["B"]}'},
        {"text": '<think>{"parts": ["A"]}</think>{"parts": ["OLD-1"]}', "reasoning": "Hm."},
        {"text": WRONG, "stop_reason": "max_tokens"},
        {"text": "No.", "stop_reason": "guardrail_intervened"},
        {"text": "- **SEAL-1**.\n- old-1"},
        {"text": "none"},
        {"text": ""},
    ]
    rules = [Reply(prompt=f"<written {n}>", **reply) for n, reply in enumerate(replies)]
    aws.script = script(*rules, guardrails=[Guardrail(**GUARDRAIL, topics={"Explosives": "<written 9>"})])
    trial.rows(history(written=10))
    trial.write("aliases.csv", "alias,label\nOLD-1,SEAL-1\n")
    run = ran(trial, sample__size=10, history__aliases="aliases.csv", **blocks)
    evaluated, scored = imported("--candidate", "larger"), run.evidence[0].answers
    assert len({(answer.items, answer.problem) for answer in scored.values()}) >= 4
    for row in run.sample.rows:
        answer = ask(evaluated, row)
        assert answer.items == scored[row.id].items
        assert answer.problem == scored[row.id].problem


def test_an_export_imports_only_what_its_requirements_name_and_keeps_history_out_of_git(trial, imported):
    ran(trial, **KINDS["examples and excerpt"])
    imported()
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['orchestrator', 'scipy', 'jsonschema', 'rich', 'tqdm']));"
        "import evaluated; print(evaluated.request('written')['messages'][0]['content'][0]['text'])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd="out", capture_output=True, text=True)
    assert done.stdout.count(": SEAL-1\n") == 3, done.stderr
    names = [line.partition("=")[0] for line in (trial.root / "out/requirements.txt").read_text().split()]
    assert names == ["boto3>", "bm25s", "jinja2", "msgspec", "numpy", "regex"]
    assert "/past_cases.json" in (trial.root / "out/evaluated/.gitignore").read_text().split()
    trial.write("parts.csv", "code,name\nSEAL-1,seal\n")
    assert "have changed since run" in said(trial.cli("export", "-o", "out"))

    trial.configure(prompt__user="user.j2", prompt__examples=None, prompt__catalogue=None)
    trial.run()
    assert trial.cli("export", "-o", "out").code == 0
    assert not (trial.root / "out/evaluated/past_cases.json").exists()
    assert "bm25s" not in (trial.root / "out/requirements.txt").read_text()


def test_an_export_names_its_run_model_and_quota_and_says_whether_the_go_is_final(trial, aws):
    aws.script = script(Reply(usage={"inputTokens": 400, "outputTokens": 10}))
    run = ran(trial, sample__holdout=8, quota={"peak_calls_per_minute": 30})
    assert "a GO that is NOT FINAL" in said(trial.cli("export", "-o", "out"))
    assert "has not passed the hold-out" in (trial.root / "out/README.md").read_text()
    found = record(trial)
    assert found["final"] is False
    assert found["run"] == run.manifest.run
    assert found["model"] == LARGER
    assert ":application-inference-profile/" in found["target"]["profile_arn"]
    assert found["max_tokens"] == 100
    assert found["quota"] == {"tokens_per_call": 500, "tokens_per_minute": 15_000, "requests_per_minute": 30}
    trial.run("--holdout")
    assert Evaluation().export("out").final
    assert "SANDBOX: no real model was measured. larger has a final GO" in (trial.root / "out/README.md").read_text()


def test_a_candidate_without_a_go_is_exported_only_by_name(trial, aws):
    aws.script = script(Reply(text=WRONG))
    ran(trial, candidates=BOTH)
    assert "is NO-GO. To export a candidate anyway" in said(trial.cli("export", "-o", "out"))
    assert not (trial.root / "out").exists()
    assert "cheaper is NO-GO" in said(trial.cli("export", "-o", "out", "--candidate", "cheaper"))
    assert record(trial)["model"] == CHEAPER
    assert record(trial)["final"] is False


def test_a_go_that_a_later_run_overturned_is_not_exported(trial, aws):
    first = ran(trial).manifest.run
    aws.script = script(Reply(text=WRONG))
    trial.run("--afresh")
    assert "has since been NO-GO" in said(trial.cli("export", first, "-o", "out"))


def test_a_run_of_jobs_alone_vouches_for_no_converse_call(trial):
    ran(trial, harness=None, jobs=PROGRAMMATIC)
    assert "made no Converse call" in said(trial.cli("export", "-o", "out"))


def test_an_export_overwrites_nothing_but_an_earlier_export(trial):
    run = ran(trial)
    trial.write("README.md", "Ours")
    for place in (".", "history.csv", f"runs/{run.manifest.run}/out"):
        assert "nothing was written" in said(trial.cli("export", "-o", place))
    assert (trial.root / "README.md").read_text() == "Ours"
