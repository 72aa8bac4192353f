"""The starter: a synthetic callout history with its templates, judge and configuration."""

from importlib.resources import files
from pathlib import Path

from orchestrator.scaffold.project_files import CONFIG, write_project

FOLDERS = ("datasets", "judge_configs", "templates")


def write_starter(folder: Path, *, replace: bool = False) -> list[Path]:
    """Its own data is synthetic, and a clone needs it. Git ignores whatever else is put in `datasets`."""
    contents = {}
    for name in FOLDERS:
        for resource in sorted(files(f"orchestrator.{name}").iterdir(), key=lambda resource: resource.name):
            if resource.is_file() and not resource.name.endswith(".py"):
                contents[CONFIG if resource.name == CONFIG else f"{name}/{resource.name}"] = resource.read_bytes()
    ignored = ["/datasets/*", *(f"!/{name}" for name in contents if name.startswith("datasets/"))]
    return write_project(folder, contents, ignored=ignored, replace=replace)
