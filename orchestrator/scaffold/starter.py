"""The starter: a synthetic callout history with its templates, judge and configuration."""

from importlib.resources import files
from pathlib import Path

from orchestrator.common.errors import InputError

FOLDERS = ("datasets", "judge_configs", "templates")
CONFIG = "evaluation.yaml"
_IGNORED = ("/.sandbox/", "/runs/", "/samples/")


def write_starter(folder: Path) -> list[Path]:
    contents = {}
    for name in FOLDERS:
        for resource in files(f"orchestrator.{name}").iterdir():
            if resource.is_file() and not resource.name.endswith(".py"):
                contents[CONFIG if resource.name == CONFIG else f"{name}/{resource.name}"] = resource.read_bytes()
    return write_project(folder, contents, private=["/datasets/"])


def write_project(folder: Path, contents: dict[str, bytes], *, private: list[str]) -> list[Path]:
    """Write new files, and keep run folders and the `private` paths out of git. Nothing is overwritten."""
    paths = {folder / name: content for name, content in sorted(contents.items())}
    if taken := [str(path) for path, content in paths.items() if path.exists() and path.read_bytes() != content]:
        raise InputError(f"This would overwrite {', '.join(taken)}. Name another folder, or move them first.")
    for path, content in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    ignore = folder / ".gitignore"
    present = ignore.read_bytes().splitlines() if ignore.exists() else []
    if lines := [line for line in map(str.encode, (*private, *_IGNORED)) if line not in present]:
        with ignore.open("ab") as file:
            file.write(b"\n".join([b"", b"# These hold rows of the history.", *lines, b""]))
    return [*paths, ignore]
