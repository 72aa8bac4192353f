"""docs/example.ipynb, in a real kernel, whose event loop is running."""

import os
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from traitlets.config import Config

from tests.waiting import PATIENCE_SECONDS

NOTEBOOK = Path(__file__).parents[2] / "docs/example.ipynb"


def test_the_example_goes_from_a_history_to_a_verdict_and_a_chart(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)

    import_module("matplotlib.font_manager")  # Builds a cache, which the kernel would announce if it were slow.
    patience = dict.fromkeys(("timeout", "startup_timeout", "iopub_timeout"), PATIENCE_SECONDS)

    # A TCP port is picked before the kernel binds it, and another test's sandbox could take it meanwhile.
    with TemporaryDirectory() as sockets:
        local = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/k"} if os.name == "posix" else {})
        NotebookClient(notebook, config=local, resources={"metadata": {"path": tmp_path}}, **patience).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.data for output in outputs if "data" in output]
    verdict = next(data for data in shown if data["text/plain"].startswith("Result("))
    assert "verdict='GO'" in verdict["text/plain"]
    assert "SANDBOX: from-a-notebook: GO" in verdict["text/html"]
    assert any("image/png" in data for data in shown)
    assert not [output.text for output in outputs if output.output_type == "stream"]
