"""The Chromium that is installed on the machine, started so that it contacts nothing."""

import shutil

from playwright.sync_api import expect

PATIENCE_MS = 120_000

expect.set_options(timeout=PATIENCE_MS)

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def installed():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def launch(playwright):
    if not (path := installed()):
        raise FileNotFoundError("There is no chromium on the PATH. Install your system's package of it.")
    return playwright.chromium.launch(executable_path=path, args=list(QUIET))
