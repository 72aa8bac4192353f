"""What Converse refuses of photos and documents, and the tokens that it charges for them."""

import base64
import hashlib
import io
import re

lazy import imagesize

from orchestrator.sandbox.http.wire import Json, invalid

_LIMITS = {"image": (20, 3_750_000), "document": (5, 4_500_000)}
_SIGNATURES = {"png": b"\x89PNG\r\n\x1a\n", "jpeg": b"\xff\xd8", "gif": b"GIF", "webp": b"RIFF"}
_DOCUMENT_NAME = re.compile(r"[A-Za-z0-9()\[\]-]+(?: [A-Za-z0-9()\[\]-]+)*")


def take_files(params: Json) -> int:
    """Check a request's files and return their tokens. Each is left as its hash, so that no log holds its bytes."""
    turns, tokens = params.get("messages", []), 0
    for kind, (most_files, most_bytes) in _LIMITS.items():
        found = [(turn, block[kind]) for turn in turns for block in turn["content"] if kind in block]
        if len(found) > most_files:
            raise invalid(f"A request may hold at most {most_files} {kind}s.")
        names = [file["name"] for _, file in found if "name" in file]
        if len(set(names)) < len(names) or not all(map(_DOCUMENT_NAME.fullmatch, names)):
            raise invalid("Document names must differ, and hold only letters, digits, single spaces, - ( ) [ and ].")
        for turn, file in found:
            if "bytes" not in file["source"]:
                raise invalid("The sandbox takes a file only as `bytes`.")
            content = base64.b64decode(file["source"]["bytes"])
            file["source"] = {"sha256": hashlib.sha256(content).hexdigest()}
            if turn["role"] != "user":
                raise invalid(f"Only a user's turn may hold a block of type {kind}.")
            if not 0 < len(content) <= most_bytes:
                raise invalid(f"The {kind} is empty, or exceeds {most_bytes} bytes.")
            if kind == "document" and not any("text" in block for block in turn["content"]):
                raise invalid("A text block must be included when using documents.")
            tokens += _image_tokens(file["format"], content) if kind == "image" else len(content) // 4
    return tokens


def _image_tokens(declared: str, content: bytes) -> int:
    width, height = imagesize.get(io.BytesIO(content))
    if not content.startswith(_SIGNATURES[declared]) or width < 1:
        raise invalid(f"The image does not match the provided media type image/{declared}.")
    if max(width, height) > 8000:
        raise invalid("At least one of the image dimensions exceeds the maximum of 8000 pixels.")
    return min(-(-width * height // 750), 1600)
