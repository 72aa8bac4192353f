"""Setting a few keys in a YAML file that a person keeps, leaving every other character as it is."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, ScalarNode
from ruamel.yaml.error import YAMLError

_MARK = "\ufeff"


def write_settings(path: Path, settings: Mapping[str, str]) -> bool:
    """Set keys such as `aws.bucket` in blocks that exist. False, with nothing written, if the layout defeats that."""
    original = path.read_bytes().decode()
    text = original.removeprefix(_MARK)
    wanted = _yaml().load(text)
    try:
        for name, value in settings.items():
            block, key = name.split(".")
            text = _with(text, block, key, value)
            wanted[block] = {**wanted[block], key: value}
        if _yaml().load(text) != wanted:
            return False
    except YAMLError, LookupError:
        return False
    # In place, so that a link stays a link and the file keeps its permissions.
    path.write_bytes((_MARK * original.startswith(_MARK) + text).encode())
    return True


def _with(text: str, block: str, key: str, value: str) -> str:
    node = _entries(_yaml().compose(text))[block]
    if present := _entries(node).get(key):
        start, end = present.start_mark.index, present.end_mark.index
        if start == end:  # A key with no value.
            start = end = text.index(":", next(k for k, v in node.value if v is present).end_mark.index) + 1
            return f"{text[:start]} {json.dumps(value)}{text[end:]}"
        return text[:start] + json.dumps(value) + text[end:]
    if node.flow_style:
        at = text.index("{", node.start_mark.index) + 1
        return f"{text[:at]}{json.dumps(key)}: {json.dumps(value)}{', ' if node.value else ''}{text[at:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    line = f"{' ' * node.value[0][0].start_mark.column}{key}: {json.dumps(value)}{newline}"
    last = [v for k, v in node.value if isinstance(v, ScalarNode) and v.end_mark.line == k.start_mark.line][-1]
    before, _, after = text[last.end_mark.index :].partition(newline)
    return text[: last.end_mark.index] + before + newline + line + after


def _entries(node: Any) -> dict[str, Any]:
    return {key.value: value for key, value in node.value}


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)
