"""A dict with the keys of evaluation.yaml, in which a function or a scorer may be the function itself."""

import datetime as dt
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, Self

from orchestrator.common.errors import InputError
from orchestrator.common.text import slug
from orchestrator.config.document import MAX_DEPTH, Document
from orchestrator.config.schema import Location
lazy from orchestrator.config.passed.captured_source import captured

NAME = "settings"


@dataclass(frozen=True, kw_only=True)
class PassedSettings:
    """As if it had been written down in `root`: each function is named `file.py:name`, with that file in `texts`."""

    root: Path
    document: Document
    texts: dict[str, str] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Mapping[str, Any], root: Path) -> Self:
        texts: dict[str, str] = {}
        functions: dict[str, Callable[..., Any]] = {}

        def plain(value: Any, path: Location) -> object:
            where = f"{NAME}: {'.'.join(map(str, path))}"
            if len(path) > MAX_DEPTH:
                raise InputError(f"{NAME} is nested more than {MAX_DEPTH} deep.")
            match value, path:
                case None | str() | int() | float(), _:
                    return value
                case Mapping(), _:
                    return {str(key): plain(item, (*path, key)) for key, item in value.items()}
                case list() | tuple(), _:
                    return [plain(item, (*path, place)) for place, item in enumerate(value)]
                case PurePath() | dt.date(), _:
                    return str(value)
                case _, ("scorers", _) | ("candidates", _, "function") if callable(value):
                    found = captured(value, where=where)
                    _require_bound(found.opaque, settings, path, where)
                    file = f"passed-{path[0]}-{slug(str(path[1]))}.py"
                    while file in texts:
                        file = f"_{file}"
                    texts[file], functions[f"{file}:{found.name}"] = found.text, value
                    return f"{file}:{found.name}"
                case _ if getattr(value, "shape", None) == ():
                    return plain(value.item(), path)
            raise InputError(f"{where} is a {type(value).__name__}. Give text, a number, a path, a list or a dict.")

        text = json.dumps(plain(settings, ()), indent=2, ensure_ascii=False)
        return cls(root=root, document=Document(NAME, text, written=False), texts=texts, functions=functions)


def _require_bound(opaque: tuple[str, ...], settings: Mapping[Any, Any], path: Location, where: str) -> None:
    if not opaque:
        return
    unseen = f"{where} depends on {', '.join(opaque)}, in which a change could not be seen."
    if path[0] == "scorers":
        raise InputError(f'{unseen} Build that inside the scorer, or put both in a file and name it as "file.py:name".')
    if settings["candidates"][path[1]].get("version") is None:
        raise InputError(f"{unseen} Give the candidate a `version`, and change it whenever that changes.")
