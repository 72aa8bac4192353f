"""Requests that are more than one text, through the real command."""

import csv
import hashlib
import io
import json
from dataclasses import replace

import pytest

from orchestrator.sandbox import Guardrail, Reply
from tests.photos import photo
from tests.project import CALLS, CHEAPER, HARNESS, JUDGED, PROGRAMMATIC, RIGHT, criterion, history, script

SCHEMA = {"type": "object", "properties": {"parts": {"type": "array", "items": {"type": "string"}}}}
TOOL = {"name": "pick_parts", "description": "Pick parts.", "inputSchema": {"json": SCHEMA}}
RATES = {"input": 1, "output": 10}
USAGE = {"inputTokens": 1000, "outputTokens": 100}
MANAGED = "arn:aws:bedrock:ap-southeast-2:000000000000:prompt/ABCDEFGHIJ:2"
GUARDRAIL = {"id": "gr4x8k2m9q1z", "version": "3"}
STREAMING = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(autouse=True)
def answering(aws):
    aws.script = script(Reply(usage=USAGE))


def calls(aws):
    return [request.params for request in aws.requests if request.operation in CALLS]


def call_about(aws, text):
    return next(call for call in calls(aws) if text in call["messages"][-1]["content"][-1]["text"])


def answers(project, source="harness"):
    lines = csv.DictReader(io.StringIO(project.cli("report", "--format", "csv").out.removeprefix("\ufeff")))
    return {line["row"]: line for line in lines if line["source"] == source}


def with_photos(project):
    rows = history(written=14, phone=6)
    for number, row in enumerate(rows):
        row["photo"] = f"{number}.png"
        (project.root / row["photo"]).write_bytes(photo(number))
    project.rows(rows)
    project.configure(history__columns__images="photo")
    return rows


def with_tool(project, **blocks):
    project.write("tool.json", TOOL)
    project.configure(prompt__tool="tool.json", **blocks)


def priced(project, rates, **blocks):
    project.sign(candidates={"larger": {"model": CHEAPER, "usd_per_million": RATES | rates}}, **blocks)


def test_files_and_earlier_turns_are_sent_as_converse_takes_them(project, aws):
    rows = with_photos(project)
    chat = [("assistant", "Hello"), ("user", "It leaks"), ("user", "Badly"), ("assistant", "Where?")]
    chat += [("user", "<written 0>"), ("assistant", "Take SEAL-1")]
    project.write("SEAL-1 report.txt", "Worn.")
    cells = {"chat": json.dumps([{"role": r, "content": c} for r, c in chat]), "file": "SEAL-1 report.txt"}
    project.rows([rows[0] | cells, *rows[1:]])
    project.sign(history__columns__messages="chat", history__columns__documents="file")
    assert project.run().json["verdict"] == "GO"
    image = {"format": "png", "source": {"sha256": hashlib.sha256(photo(0)).hexdigest()}}
    document = {"format": "txt", "name": "document 2", "source": {"sha256": hashlib.sha256(b"Worn.").hexdigest()}}
    assert call_about(aws, "<written 0>")["messages"] == [
        {"role": "user", "content": [{"text": "It leaks"}, {"text": "Badly"}]},
        {"role": "assistant", "content": [{"text": "Where?"}]},
        {"role": "user", "content": [{"image": image}, {"document": document}, {"text": "Callout: <written 0>"}]},
    ]


def test_try_shows_where_a_photo_goes(project):
    with_photos(project)
    assert "<the bytes of " in project.cli("try", "--show-request").out


def test_a_photo_that_changed_after_signing_stops_the_run_before_any_call(project, aws):
    with_photos(project)
    project.sign()
    (project.root / "3.png").write_bytes(photo(99))
    (project.root / "4.png").unlink()
    refused = project.run()
    assert "3.png has changed since the sample was drawn" in refused.err
    assert "4.png is missing" in refused.err
    (project.root / "4.png").write_bytes(photo(4))
    assert project.cli("sample", "--redraw").code == 0
    assert project.run().code == 2
    assert not calls(aws)


def test_a_candidate_can_go_without_the_photos_and_is_counted_fewer_tokens(project, aws):
    with_photos(project)
    blind = {"model": CHEAPER, "prompt": {"send_files": False}}
    project.configure(candidates={"larger": {"model": CHEAPER}, "blind": blind})
    tokens = project.cli("plan", "--json").json["tokens"]
    assert tokens["larger"]["input"] - tokens["blind"]["input"] == pytest.approx(150 * 100 / 750, abs=1)


@STREAMING
def test_a_tools_input_is_the_answer_and_prose_is_a_miss(project, aws, stream):
    aws.script = script(Reply(prompt="<phone 1>", text=f"Take {RIGHT}"))
    with_tool(project, harness=HARNESS | {"stream": stream})
    project.sign()
    outcome = project.run()
    assert outcome.check("match")["estimate"] == pytest.approx(19 / 20)
    assert answers(project)["phone-1"]["problem"] == "without a tool call"
    assert calls(aws)[0]["toolConfig"] == {
        "tools": [{"toolSpec": TOOL}],
        "toolChoice": {"tool": {"name": "pick_parts"}},
    }


@STREAMING
def test_a_block_is_a_miss_with_its_reason_and_a_masked_answer_is_an_answer(project, aws, stream):
    guardrail = Guardrail(**GUARDRAIL, topics={"Explosives": "<phone 2>"}, masks="Robin")
    replies = [Reply(prompt="<phone 3>", text=f"For Robin: {RIGHT}"), Reply(usage=USAGE)]
    aws.script = script(*replies, guardrails=[guardrail])
    priced(project, {"guardrail_units": 150}, prompt__guardrail=GUARDRAIL, harness=HARNESS | {"stream": stream})
    assert project.run().check("match", "phone")["estimate"] == pytest.approx(5 / 6)
    found = answers(project)
    assert found["phone-2"]["problem"] == "blocked by the guardrail (topic: Explosives)"
    assert float(found["phone-2"]["cost_usd"]) == pytest.approx(0.00015)
    assert float(found["phone-1"]["cost_usd"]) == pytest.approx(0.002 + 0.0003)
    assert "blocks: 1 in phone" in project.cli("report", "--format", "html").out


@STREAMING
def test_a_call_is_priced_at_the_tier_that_served_it(project, aws, stream):
    aws.script = script(Reply(prompt="<phone 1>", tier="default"), Reply(usage=USAGE))
    priced(project, {"flex": {"input": 0.5, "output": 5}}, prompt__service_tier="flex", harness={"stream": stream})
    project.run()
    found = answers(project)
    assert float(found["phone-0"]["cost_usd"]) == pytest.approx(0.001)
    assert float(found["phone-1"]["cost_usd"]) == pytest.approx(0.002)


@pytest.mark.parametrize("key", [{"prompt__service_tier": "priority"}, {"prompt__guardrail": GUARDRAIL}])
def test_a_tier_or_a_guardrail_without_a_rate_passes_no_check_on_cost(project, key):
    checks = criterion({"metric": "match", "at_least": 0.5}, {"metric": "cost_per_call", "at_most": 100})
    priced(project, {}, criterion=checks, **key)
    assert project.run().json["verdict"] == "INCONCLUSIVE"


def test_each_part_is_a_new_variant_and_is_measured_again(project, aws):
    with_tool(project, sample__size=4, criterion=None, candidates={"larger": {"model": CHEAPER}})
    changes = [
        {},
        {"prompt__guardrail": GUARDRAIL},
        {"prompt__guardrail__version": "4"},
        {"prompt__service_tier": "flex"},
        {"prompt__tool_choice": "any"},
        {"prompt__tool": "other.json"},
    ]
    project.write("other.json", TOOL | {"description": "Choose."})
    variants = set()
    for change in changes:
        project.configure(**change)
        run = project.folder(project.run("--explore", "--if-changed"))
        variants.add(json.loads((run / "run.json").read_text())["variants"]["larger"])
    assert len(variants) == len(changes)
    assert len(calls(aws)) == 4 * len(changes)


def test_the_judge_scores_the_harnesss_answers_and_no_job_asks_the_model(project, aws):
    with_tool(project, jobs=JUDGED | PROGRAMMATIC)
    project.sign()
    assert project.run().json["verdict"] == "GO"
    (job,) = (request.params for request in aws.requests if request.operation == "CreateEvaluationJob")
    assert list(job["inferenceConfig"]["models"][0]) == ["precomputedInferenceSource"]


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({"harness": None, "jobs": JUDGED}, "is sent a tool, but an evaluation job takes one text. Add a `harness`"),
        (
            {"jobs": PROGRAMMATIC, "criterion": criterion({"metric": "programmatic.Accuracy", "at_least": 0.5})},
            "programmatic.Accuracy would be about another request",
        ),
        ({"prompt__answer_field": "part"}, 'reads its answer from "part", but its tool has parts'),
        ({"prompt__tool": "judge.yaml"}, "judge.yaml must be a Converse toolSpec"),
        ({"prompt__guardrail": GUARDRAIL | {"version": "DRAFT"}}, "guardrail.version"),
        ({"prompt__managed": MANAGED.removesuffix(":2")}, "prompt.managed"),
        ({"prompt__managed": MANAGED}, "beside `system` or `user`"),
        ({"prompt__managed": MANAGED, "prompt__user": None}, "cannot be fetched"),
        ({"history__columns__messages": "truth"}, "which holds an answer"),
    ],
)
def test_a_request_that_cannot_be_measured_is_refused(project, blocks, message):
    with_tool(project)
    project.configure(**blocks)
    refused = project.cli("sample")
    assert refused.code == 2
    assert message in refused.err


def test_a_managed_prompt_is_fetched_once_and_rendered_for_each_candidate(project, aws):
    messages = [("user", "It drips"), ("assistant", "{}"), ("user", "{% raw {#x} {{{ callout }}} at {{site}}")]
    chat = {
        "system": [{"text": "Pick parts."}],
        "messages": [{"role": role, "content": [{"text": text}]} for role, text in messages],
        "toolConfiguration": {"tools": [{"toolSpec": TOOL}], "toolChoice": {"any": {}}},
    }
    variant = {
        "templateType": "CHAT",
        "templateConfiguration": {"chat": chat},
        "inferenceConfiguration": {"text": {"maxTokens": 300, "temperature": 0.5}},
    }
    aws.script = replace(aws.script, prompts={"ABCDEFGHIJ:2": variant})
    project.sign(
        prompt={"managed": MANAGED, "answer_field": "parts"},
        history__context={"site": "category"},
        candidates__cheaper={"model": CHEAPER, "prompt": {"temperature": 0}},
    )
    assert project.run().json["verdict"] == "GO"
    call = call_about(aws, "<phone 1>")
    assert call["system"] == chat["system"]
    assert call["messages"][:2] == chat["messages"][:2]
    assert call["messages"][2]["content"] == [{"text": "{% raw {#x} {<phone 1>} at phone"}]
    assert call["toolConfig"] == chat["toolConfiguration"]
    assert {(*call["inferenceConfig"].values(),) for call in calls(aws)} == {(300, 0.5), (300, 0)}
    assert sum(request.operation == "GetPrompt" for request in aws.requests) == 1

    project.configure(prompt__guardrail=GUARDRAIL)
    policy = project.cli("setup", "--policy").out
    assert "bedrock:GetPrompt" in policy
    assert "bedrock:ApplyGuardrail" in policy
    assert "guardrail/gr4x8k2m9q1z" in policy


def with_documents(project, aws, cap, *, countable):
    """A file of a few bytes. Where it cannot be counted, its call uses 300,000 tokens, and costs 0.301 USD."""
    rows = history(written=14, phone=6)
    for row in rows:
        row["file"] = f"{row['id']}.pdf"
        project.write(row["file"], f"%PDF-1.7 {row['id']}")
    project.rows(rows)
    aws.script = script(Reply(usage=USAGE | {"inputTokens": 1000 if countable else 300_000}), count_tokens=countable)
    priced(project, {}, history__columns__documents="file", max_spend_usd=cap)
    return project.run()


@pytest.mark.parametrize(("cap", "made"), [(0.2, 0), (1.5, 2)])
def test_documents_that_cannot_be_counted_never_take_a_run_past_its_cap(project, aws, cap, made):
    stopped = with_documents(project, aws, cap, countable=False)

    assert len(calls(aws)) == made
    assert "the cap must have room for 1,000,000" in " ".join(stopped.err.split())


def test_documents_that_bedrock_counts_fit_a_small_cap(project, aws):
    assert with_documents(project, aws, 0.2, countable=True).code == 0
    assert len(aws.calls("CountTokens")) >= 20
