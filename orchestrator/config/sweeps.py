"""A list under `model` makes one candidate for each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from orchestrator.config.document import Document
from orchestrator.config.model_ids import model_parts
from orchestrator.config.schema import Location
from orchestrator.config.settings import MAX_CANDIDATES, Settings


def expanded(document: Document) -> tuple[Document, Settings]:
    """The settings with one model for each candidate, and the document that knows where each was written."""
    data = document.checked(Settings)
    written = data["candidates"]
    plain = {key for key, own in written.items() if not isinstance(own.get("model"), list)}
    candidates: dict[str, Any] = {}
    origins: list[tuple[Location, Location]] = []
    problems: list[tuple[Location, str]] = []
    for key, own in written.items():
        if key in plain:
            candidates[key] = own
            continue
        problems += _unshareable(key, own)
        for index, model in enumerate(own["model"]):
            name, entry = f"{key}-{short_name(model)}", ("candidates", key)
            if name in candidates or name in plain:
                clash = f'makes a second candidate called "{name}". Remove it, or give it an entry of its own.'
                problems.append(((*entry, "model", index), clash))
            candidates[name] = own | {"model": model}
            origins += [(("candidates", name, "model"), (*entry, "model", index)), (("candidates", name), entry)]
    if len(candidates) > MAX_CANDIDATES:
        problems.append((("candidates",), f"makes {len(candidates)} candidates, but the limit is {MAX_CANDIDATES}."))
    document.refuse(problems)
    return replace(document, origins=tuple(origins)), document.converted(data | {"candidates": candidates}, Settings)


def short_name(model: str) -> str:
    """From the id alone, so that no change to the rest of a list renames a candidate."""
    if (parts := model_parts(model)) is None:
        return re.split("[/:]", model)[-1]
    words = [parts.name] if re.search("[a-z]{3}", parts.name) else [parts.maker, parts.name]
    return re.sub("[.:]", "-", "-".join(filter(None, [*words, parts.geography])))


def _unshareable(key: str, own: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    what = "belongs to one model, but `model` is a list. Give each model that needs it an entry of its own."
    if len(own["model"]) > 1:
        if "usd_per_million" in own:
            yield ("candidates", key, "usd_per_million"), what
        if "code" in own.get("quota", {}):
            yield ("candidates", key, "quota", "code"), what
