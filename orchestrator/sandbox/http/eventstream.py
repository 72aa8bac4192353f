"""ConverseStream's events, in AWS's binary framing."""

import json
import struct
import zlib

from orchestrator.sandbox.http.wire import HttpResponse, Json
from orchestrator.sandbox.models.generation import Generation

_STRING_HEADER = 7


def stream(reply: Generation, *, fault: str = "", exception: str = "", hang: float = 0.0) -> HttpResponse:
    """A reply as a stream. A fault strikes after the first half of the answer."""
    middle = (len(reply.text) + 1) // 2
    block = int(bool(reply.reasoning))
    opening, closing = b"", b""
    if reply.reasoning:
        opening += _delta(0, {"reasoningContent": {"text": reply.reasoning}})
        opening += _delta(0, {"reasoningContent": {"signature": "sandbox"}})
        opening += _event("contentBlockStop", {"contentBlockIndex": 0})
    if reply.tool:
        start = {"toolUse": {"toolUseId": "tooluse_sandbox", "name": reply.tool}}
        opening += _event("contentBlockStart", {"contentBlockIndex": block, "start": start})
    if reply.text:
        opening += _delta(block, _piece(reply, reply.text[:middle]))
        if reply.text[middle:]:
            closing += _delta(block, _piece(reply, reply.text[middle:]))
        closing += _event("contentBlockStop", {"contentBlockIndex": block})
    closing += _event("messageStop", {"stopReason": reply.stop_reason})
    metrics = {"latencyMs": round(reply.delay * 1000)}
    closing += _event("metadata", {"usage": reply.usage, "metrics": metrics, **reply.extra})

    if fault == "stream_error":
        headers = {":message-type": "exception", ":exception-type": exception}
        closing = _frame(headers, {"message": "The stream was interrupted. Try again."})
    elif fault == "bad_crc":
        closing = closing[:-1] + bytes([closing[-1] ^ 0xFF])
    elif fault in ("drop", "early_end"):
        closing = b""
    chunks = [
        (0.0, _event("messageStart", {"role": "assistant"})),
        (reply.first_token_delay, opening),
        (reply.delay - reply.first_token_delay + hang, closing),
    ]
    return HttpResponse(
        headers={"content-type": "application/vnd.amazon.eventstream"},
        chunks=[(pause, chunk) for pause, chunk in chunks if chunk],
        drop=fault == "drop",
        fault=fault,
    )


def _piece(reply: Generation, text: str) -> Json:
    return {"toolUse": {"input": text}} if reply.tool else {"text": text}


def _delta(block: int, delta: Json) -> bytes:
    return _event("contentBlockDelta", {"contentBlockIndex": block, "delta": delta})


def _event(kind: str, body: Json) -> bytes:
    return _frame({":message-type": "event", ":event-type": kind}, body)


def _frame(headers: dict[str, str], body: Json) -> bytes:
    encoded = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING_HEADER, len(value)) + value.encode()
        for name, value in {**headers, ":content-type": "application/json"}.items()
    )
    payload = json.dumps(body).encode()
    prelude = struct.pack(">II", 16 + len(encoded) + len(payload), len(encoded))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + encoded + payload
    return message + struct.pack(">I", zlib.crc32(message))
