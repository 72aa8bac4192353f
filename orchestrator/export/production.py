"""The evaluated request, and the reading of its reply, by the code that was measured.

answer(boto3.client("bedrock-runtime", region_name=REGION), "The pump leaks").items
"""

import datetime as dt
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from orchestrator.aws.bedrock.converse_call import build_request, read_reply
from orchestrator.common.text import storable
from orchestrator.dataset.prompts.prompt_writer import PromptParts, PromptWriter
from orchestrator.metrics.answer_format import AnswerFormat
from orchestrator.records.attachments import Turn
from orchestrator.records.pool import Pool
from orchestrator.records.rows import Row
from orchestrator.scoring.parsing import parse_reply

_HERE = Path(__file__).parent
_WRITING = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class ExportedRequest:
    """`request.json`. `fixed` has the Converse arguments that every case shares, and `labels` the known labels."""

    model: str
    fixed: dict[str, Any]
    answer: AnswerFormat
    labels: tuple[str, ...]
    prompt: PromptParts


@dataclass(frozen=True, kw_only=True)
class ParsedAnswer:
    """The labels that a reply names and the JSON that held them; or none, and the `problem` that counted as a miss."""

    items: tuple[str, ...]
    document: Any
    problem: str | None
    text: str


def request(
    text: str,
    *,
    context: Mapping[str, str] = frozendict(),
    turns: Iterable[tuple[Literal["user", "assistant"], str]] = (),
    files: Iterable[tuple[str, bytes]] = (),
    date: dt.date | None = None,
    group: str | None = None,
    model_id: str | None = None,
) -> dict[str, Any]:
    """The arguments of `converse` for one case.

    A turn is a role and its text. A file is a format, such as "jpeg" or "pdf", and its bytes; photos go first.
    Past cases are shown only if they are from before `date` (today) and outside `group`.
    """
    cells = {name: cell.strip() for name, cell in context.items()}
    said = tuple(Turn(role, words.strip()) for role, words in turns if words.strip())
    with _WRITING:
        call, writer = _call(), _writer()
        if any(case.date for case in call.prompt.pool.cases):
            date = date or dt.datetime.now().astimezone().date()
        else:
            date = None
        row = Row("new", text.strip(), "", (), context=cells, date=date, group=group, turns=said)
        prompt = writer.prompt(row)
    fixed = msgspec.to_builtins(call.fixed)  # A copy, which the caller is free to change.
    sent = files if call.prompt.sends_files else ()
    return {"modelId": model_id or call.model, **build_request(fixed, prompt.system, prompt.user, prompt.turns, sent)}


def read(response: Mapping[str, Any]) -> ParsedAnswer:
    """The answer in what `converse` returned."""
    call = _call()
    said = read_reply(call.fixed, response)
    text = storable(said.text)
    if said.miss:
        return ParsedAnswer(items=(), document={}, problem=said.miss, text=text)
    parsed = parse_reply(text, call.answer, said.stop_reason, labels=frozenset(call.labels))
    return ParsedAnswer(items=parsed.items, document=parsed.document, problem=parsed.problem, text=text)


def answer(client: Any, text: str, **case: Any) -> ParsedAnswer:
    """One call through a `bedrock-runtime` client. `case` is as for `request`."""
    return read(client.converse(**request(text, **case)))


@cache
def _call() -> ExportedRequest:
    call = msgspec.json.decode((_HERE / "request.json").read_bytes(), type=ExportedRequest)
    system, user = ((_HERE / name).read_bytes().decode() for name in ("system.j2", "user.j2"))
    prompt = replace(call.prompt, system=system, user=user)
    if prompt.examples or prompt.excerpt:
        prompt = replace(prompt, pool=msgspec.json.decode((_HERE / "past_cases.json").read_bytes(), type=Pool))
    return replace(call, prompt=prompt)


@cache
def _writer() -> PromptWriter:
    return PromptWriter(_call().prompt)
