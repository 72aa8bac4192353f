"""The guard on every path that a user names for us to write to."""

import re
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import ScalarEvent

from orchestrator.common.errors import InputError
from orchestrator.common.git_ignore import add_ignored, ignore_pattern
from orchestrator.config.config import locate
from orchestrator.config.document import MAX_YAML_BYTES, read_text
lazy from orchestrator.config.load import load_config
lazy from orchestrator.dataset.history.shortlist import column_cells
lazy from orchestrator.dataset.prompts.attached_files import files_folder, paths_in
lazy from orchestrator.sources.source_table import SOURCES

_STORES = {"samples": "*/sample.json", "signatures": "*/signature.json"}
_KNOWN_STARTS = {
    "a review sheet, which may hold marks": re.compile(rb"[\r\n]\W?item-[0-9a-f]{12}\b"),
    "a pilot's file": re.compile(rb'(?i)\A(?:\W*|[^\r\n]*[,;\t]"?)arm"?[,;\t\r\n]'),
}


def require_safe_output(path: Path, config: Path) -> None:
    """Refuse a file that an evaluation reads or has stored, under whatever name or link it is reached.

    `config` need not be valid, or exist. The evaluations beside it and above `path` are protected too.
    """
    target = path.resolve()
    if what := _stored(target) or _input(target, config):
        raise InputError(f"{path} is {what}, so nothing was written. Name another file.")


def ignore_in_git(path: Path, root: Path) -> None:
    """List a file that holds rows of the history in the .gitignore beside it, if it is under `root` or in git."""
    folder = path.parent.resolve()
    if folder.is_relative_to(root.resolve()) or any((each / ".git").exists() for each in (folder, *folder.parents)):
        add_ignored(folder / ".gitignore", [ignore_pattern(path.name)])


def _stored(path: Path) -> str | None:
    for folder in (path, *path.parents):
        if (folder / "run.json").is_file() and any((folder / name).exists() for name in ("frozen", "verdict.json")):
            return f"within the stored run {folder.name}"
        if folder.name in _STORES and any(folder.glob(_STORES[folder.name])):
            return f"among the stored {folder.name}"
    return None


def _input(path: Path, config: Path) -> str | None:
    if not path.is_file():
        return None
    above = [folder / "evaluation.yaml" for folder in path.parents]
    for document in dict.fromkeys([config, *sorted(config.parent.glob("*.y*ml")), *above]):
        if _is_same(path, document):
            return "a configuration file"
        text = _text(document)
        is_evaluation = document == config or ("history" in text and "candidates" in text)
        if is_evaluation and any(_is_same(path, named) for named in _named_paths(document.parent, text)):
            return f"an input of {document.name}"
    if _is_attached(path, config):
        return "a photo or document of the history"
    with path.open("rb") as file:
        start = file.read(200)
    return next((what for what, pattern in _KNOWN_STARTS.items() if pattern.search(start)), None)


def _is_attached(path: Path, config: Path) -> bool:
    """Those files are named by the history, and not by the configuration."""
    if not re.search(r"\b(images|documents)\W*:", _text(config)):
        return False
    try:
        loaded, root = load_config(config, SOURCES, priced=False), config.parent
        columns, folder = loaded.settings.history.columns, files_folder(loaded, root)
        cells = (c for name in (columns.images, columns.documents) if name for c in column_cells(loaded, root, name))
        return any(_is_same(path, folder / name) for cell in cells if path.name in cell for name in paths_in(cell))
    except InputError:
        return False


def _named_paths(root: Path, text: str) -> Iterator[Path]:
    """Each value of a configuration as a path, so that no key is overlooked. `app.py:answer` names app.py."""
    try:
        values = [event.value for event in YAML(typ="safe", pure=True).parse(text) if isinstance(event, ScalarEvent)]
    except YAMLError:
        values = re.split(r"""[\n"',{}]|: | #""", text)
    for value in map(str.strip, values):
        for name in (value, value.rpartition(":")[0]):
            try:
                yield locate(root, name)
            except RuntimeError:  # It starts with ~ and names no user, so it is no path.
                continue


def _text(document: Path) -> str:
    try:
        return read_text(document, limit=MAX_YAML_BYTES)
    except InputError:
        return ""


def _is_same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError, ValueError:
        return False
