"""A YAML file as typed settings, with errors that point at its lines."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from orchestrator.common.errors import InputError
from orchestrator.config.schema import Location, violations

MAX_FILE_BYTES = 1_000_000
MAX_YAML_BYTES = 100_000
MAX_DEPTH = 32
MAX_VALUES = 20_000

_CURLY_QUOTED = re.compile("[\u2018\u201a\u201c\u201d\u201e].*[\u2018\u2019\u201c\u201d]")


class _Constructor(SafeConstructor):
    """Leaves a date as text, so that the schema finds an impossible one and can give its line."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def read_text(path: Path, *, limit: int = MAX_FILE_BYTES) -> str:
    """A small UTF-8 file that a person wrote, with or without a byte-order mark, with any line ends."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@dataclass(frozen=True)
class Document:
    """The text of a YAML file, under the name by which messages call it.

    `origins` pairs each key that was made from another, such as a candidate from a list, with the one as written.
    One that was made from a dict is not `written`, and has no lines to point at.
    """

    name: str
    text: str
    origins: tuple[tuple[Location, Location], ...] = ()
    written: bool = True

    @classmethod
    def read(cls, path: Path) -> Document:
        return cls(path.name, read_text(path, limit=MAX_YAML_BYTES))

    def settings[T](self, kind: type[T]) -> T:
        """The document as `kind`, or an error that lists everything wrong with it."""
        return self.converted(self.checked(kind), kind)

    def checked(self, kind: type) -> Any:
        """The document's plain data, which fits the schema of `kind`."""
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _Constructor
        try:
            root = yaml.compose(self.text)
            self._inspect(root, 0, iter(range(MAX_VALUES)))
            data = root and _plain(yaml.constructor.construct_document(root))
        except (YAMLError, ValueError, TypeError) as error:
            mark = getattr(error, "problem_mark", None)
            where = f"{self.name}:{mark.line + 1}" if mark else self.name
            pasted = " The file has no-break spaces, as from a web page: retype them." if "\xa0" in self.text else ""
            raise InputError(f"{where}: not valid YAML: {getattr(error, 'problem', error)}.{pasted}") from None
        except RecursionError:
            raise InputError(f"{self.name} is nested more than {MAX_DEPTH} deep.") from None
        self.refuse(violations(data, kind))
        return data

    def converted[T](self, data: object, kind: type[T]) -> T:
        try:
            return msgspec.convert(data, kind, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.name}: {error}.") from None

    def refuse(self, problems: Iterable[tuple[Location, str]]) -> None:
        """Raise one error for all of `problems`, if there are any."""
        if lines := dict.fromkeys(f"{self.point_at(*where)} {what}" for where, what in problems):
            raise InputError("\n".join(lines))

    def point_at(self, *where: str | int) -> str:
        """The start of a message about one key: `evaluation.yaml:14: history.columns.truth`."""
        moved = ((*written, *where[len(made) :]) for made, written in self.origins if where[: len(made)] == made)
        where = next(moved, where)
        node, line = YAML(typ="safe", pure=True).compose(self.text), 0
        for step in where:
            if isinstance(node, MappingNode):
                key, node = next((pair for pair in node.value if pair[0].value == step), (None, None))
                line = key.start_mark.line if key else line
            elif isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
        dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in where)
        path = dotted.removeprefix(".")
        return f"{self.name}:{line + 1}: {path or 'the file'}" if self.written else f"{self.name}: {path or 'the dict'}"

    def _inspect(self, node: Node | None, depth: int, allowance: Iterator[int]) -> None:
        """Values are counted before any is built, because aliases and merges can multiply them."""
        if depth > MAX_DEPTH:
            raise RecursionError
        if next(allowance, None) is None:
            raise InputError(f"{self.name} holds more than {MAX_VALUES:,} values.")
        if isinstance(node, ScalarNode):
            if node.style is None and _CURLY_QUOTED.fullmatch(node.value):
                raise InputError(
                    f"{self.name}:{node.start_mark.line + 1}: {node.value[:80]} is in curly quotes, which YAML "
                    "takes as part of the text. Put the whole value in straight quotes."
                )
        elif node is not None:
            for child in chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value:
                self._inspect(child, depth + 1, allowance)


def _plain(value: Any) -> Any:
    """JSON's types only."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
