"""Write the reference parts of docs/ from the code. A test fails when they are out of date.

In a page, what follows the marker line is generated and what precedes it is written by hand.
"""

import dataclasses
import inspect
import json
import re
from annotationlib import Format
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from typer.testing import CliRunner

from orchestrator import Evaluation, Progress
from orchestrator.cli import app
from orchestrator.config.keys.human_keys import HumanSettings
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.schema import json_schema
from orchestrator.config.settings import Settings
from orchestrator.metrics.metric_table import FAMILIES, METRICS
from orchestrator.sandbox import Sandbox, script

DOCS = Path(__file__).parents[1] / "docs"
MARKER = "<!-- Below this line, scripts/make_docs.py writes. -->\n"
KINDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}


def keys(settings: type, root_title: str, prefix: str = "") -> Iterator[str]:
    """A table for each block of keys, outermost first. A block that recurs is described once."""
    schema = json_schema(settings)
    blocks = [(prefix, schema["$ref"])]
    paths = {schema["$ref"]: prefix}

    def kind(rule: dict[str, Any], path: str) -> str:
        if "$ref" in rule:
            if paths.setdefault(rule["$ref"], path) == path:
                blocks.append((path, rule["$ref"]))
            target = paths[rule["$ref"]]
            return f"[block](#{re.sub(r'[^a-z_]', '', target.lower())})"
        if "anyOf" in rule:
            return " or ".join(kind(option, path) for option in rule["anyOf"])
        if "enum" in rule:
            return ", ".join(f"`{choice}`" for choice in rule["enum"])
        if rule.get("type") == "array":
            return f"list: {kind(rule['items'], f'{path}[]')}"
        if rule.get("type") == "object":
            values = rule.get("additionalProperties")
            return f"by name: {kind(values, f'{path}.NAME')}" if values else "any keys"
        return rule.get("format") or KINDS[rule["type"]]

    for path, reference in blocks:
        block = schema["$defs"][reference.rpartition("/")[2]]
        yield f"\n## {root_title}\n" if path == prefix else f"\n### `{path}`\n"
        yield "| Key | Value | Default | Meaning |\n|---|---|---|---|"
        for key, rule in block["properties"].items():
            default = rule.get("default")
            shown = "" if default in (None, {}, [], ()) else f"`{json.dumps(default).strip(chr(34))}`"
            needed = "**needed**" if key in block.get("required", ()) else shown
            yield f"| `{key}` | {kind(rule, f'{path}.{key}'.lstrip('.'))} | {needed} | {rule['description']} |"


def metrics() -> Iterator[str]:
    yield "\n## Every metric\n"
    yield "| Name | Meaning | Better | Unit | Needs |\n|---|---|---|---|---|"
    for metric in (*METRICS, *(family("NAME") for family in FAMILIES.values())):
        better = "higher" if metric.higher_is_better else "lower"
        unit = f"0 to {metric.top:g}" if metric.unit in ("rate", "score") else metric.unit
        needs = ", ".join(f"`{key}`" for key in metric.needs) + (" or a function" if metric.of_any_call else "")
        yield f"| `{metric.name}` | {metric.meaning} | {better} | {unit} | {needs} |"


def commands(group: Any, *path: str) -> Iterator[str]:
    """Each command's own --help."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *path, name)
        else:
            shown = CliRunner().invoke(app, [*path, name, "--help"], prog_name="bedrock-eval", terminal_width=110)
            yield f"\n## `{' '.join([*path, name])}`\n\n```\n{shown.stdout}```"


def methods(owner: type) -> Iterator[str]:
    yield f"\n## `{owner.__name__}`\n\n{inspect.getdoc(owner)}"
    for name in dict.fromkeys(["__init__", *(name for each in owner.__mro__ for name in vars(each))]):
        method = getattr(owner, name)
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            written = inspect.signature(method, annotation_format=Format.STRING).format(quote_annotation_strings=False)
            signature = re.sub(r"self(, )?", "", written)
            if name == "__init__":
                yield f"\n`{owner.__name__}{signature.removesuffix(' -> None')}`"
            else:
                yield f"\n### `{name}`\n\n`{name}{signature}`\n\n{inspect.getdoc(method)}"


def script_fields() -> Iterator[str]:
    """A table for each class of a sandbox script, without the fields that it inherits."""
    for kind in filter(dataclasses.is_dataclass, vars(script).values()):
        yield f"\n### `{kind.__name__}`\n\n{inspect.getdoc(kind)}\n"
        yield "| Field | Type | Default | Note |\n|---|---|---|---|"
        written = inspect.get_annotations(kind, format=Format.STRING)
        for field in dataclasses.fields(kind):
            if field.name in written:
                default = "" if field.default in (dataclasses.MISSING, None, (), "") else json.dumps(field.default)
                shape = written[field.name].removesuffix(" | None").replace("|", "or")
                yield f"| `{field.name}` | `{shape}` | {default} | {field.doc or ''} |"


def generated() -> dict[Path, str]:
    references = {
        "configuration.md": [
            *keys(Settings, "Every key"),
            *keys(JudgeSettings, "The judge's file", "judge"),
            *keys(HumanSettings, "The human job's file", "human"),
        ],
        "metrics.md": metrics(),
        "sandbox.md": [*script_fields(), *methods(Sandbox)],
        "commands.md": commands(typer.main.get_command(app)),
        "python-api.md": [*methods(Evaluation), *methods(Progress)],
    }
    pages = {DOCS / "evaluation.schema.json": json.dumps(json_schema(Settings), indent=2) + "\n"}
    for name, lines in references.items():
        by_hand = (DOCS / name).read_text().partition(MARKER)[0]
        pages[DOCS / name] = by_hand + MARKER + "\n".join(lines) + "\n"
    return pages


if __name__ == "__main__":
    for page, text in generated().items():
        page.write_text(text, newline="\n")
