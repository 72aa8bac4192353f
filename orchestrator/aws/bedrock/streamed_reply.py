"""ConverseStream's events, gathered into the reply that Converse would have given."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any


class StreamedReply:
    """`first_delta` and `first_token` are the seconds until any content came, and until a piece of the answer did."""

    def __init__(self) -> None:
        self.first_delta: float | None = None
        self.first_token: float | None = None
        self._pieces: dict[int, list[str]] = {}
        self._tools: dict[int, str] = {}
        self._ending: dict[str, Any] = {}

    def read(self, events: Iterable[Mapping[str, Any]], *, started: float) -> dict[str, Any]:
        for event in events:
            elapsed = time.perf_counter() - started
            if "contentBlockDelta" in event:
                self.first_delta = self.first_delta or elapsed
            if self._add(event):
                self.first_token = self.first_token or elapsed
        content = [self._block(index, "".join(pieces)) for index, pieces in self._pieces.items()]
        return {"output": {"message": {"content": content}}, **self._ending}

    def _add(self, event: Mapping[str, Any]) -> bool:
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

    def _block(self, index: int, text: str) -> dict[str, Any]:
        """A tool's input that is not JSON is no call, and stays text."""
        if index not in self._tools:
            return {"text": text}
        try:
            return {"toolUse": {"name": self._tools[index], "input": json.loads(text or "{}")}}
        except ValueError, RecursionError:
            return {"text": text}
