import csv
import json

import pytest

from orchestrator.config.load import load_config
from orchestrator.sources.source_table import SOURCES

COLUMNS = {"id": "id", "text": "text", "category": "shape", "truth": "parts"}


@pytest.fixture(scope="session")
def configure():
    """Writes a small evaluation into a folder and loads it. `rows` become history.csv under `header`."""

    def write(folder, rows=None, *, header="id,text,shape,parts", user="{{ text }}", **blocks):
        if rows is not None:
            with (folder / "history.csv").open("w", newline="") as file:
                csv.writer(file).writerows([header.split(","), *rows])
        (folder / "user.j2").write_text(user)
        settings = {
            "name": "test",
            "history": {"path": "history.csv", "columns": COLUMNS, "list_separator": ";"},
            "sample": {"size": 2},
            "prompt": {"user": "user.j2", "max_tokens": 100},
            "candidates": {"only": {"model": "amazon.nova-lite-v1:0"}},
            "harness": {},
        }
        for block, keys in blocks.items():
            settings[block] = {k: v for k, v in (settings.get(block, {}) | keys).items() if v is not None}
        lines = (f"{block}: {json.dumps(keys)}\n" for block, keys in settings.items())
        (folder / "evaluation.yaml").write_text("".join(lines))
        return load_config(folder / "evaluation.yaml", SOURCES)

    return write
