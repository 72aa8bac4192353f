"""ConverseStream's events, gathered into the reply that Converse would have given."""

import json
from collections.abc import Mapping
from typing import Any


class StreamedReply:
    def __init__(self) -> None:
        self._pieces: dict[int, list[str]] = {}
        self._tools: dict[int, str] = {}
        self._ending: dict[str, Any] = {}

    def add(self, event: Mapping[str, Any]) -> bool:
        """Returns whether the event held a piece of the answer."""
        match event:
            case {"contentBlockStart": {"start": {"toolUse": {"name": name}}} as block}:
                self._tools[index := block.get("contentBlockIndex", 0)] = name
                self._pieces.setdefault(index, [])
            case {"contentBlockDelta": {"delta": {"text": piece} | {"toolUse": {"input": piece}}} as block}:
                self._pieces.setdefault(block.get("contentBlockIndex", 0), []).append(piece)
                return bool(piece)
            case {"messageStop": ending} | {"metadata": ending}:
                self._ending |= ending
        return False

    def whole(self) -> dict[str, Any]:
        content = [self._block(index, "".join(pieces)) for index, pieces in self._pieces.items()]
        return {"output": {"message": {"content": content}}, **self._ending}

    def _block(self, index: int, text: str) -> dict[str, Any]:
        """A tool's input that is not JSON is no call, and stays text."""
        if index not in self._tools:
            return {"text": text}
        try:
            return {"toolUse": {"name": self._tools[index], "input": json.loads(text or "{}")}}
        except ValueError, RecursionError:
            return {"text": text}
