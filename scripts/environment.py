"""The checkout's own virtual environment, made on first use with nothing but Python and pip."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(*extras: str) -> None:
    """Install the project with `extras` at the pinned versions, unless that has been done already."""
    if sys.version_info < (3, 15):
        sys.exit("bedrock-eval needs Python 3.15 or later.")
    pins = ROOT / "constraints.txt"
    wanted = hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamps = [VENV / f"installed-{wanted}-{extra}" for extra in ("core", *extras)]
    if all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing into {VENV} ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    target = f".[{','.join(extras)}]" if extras else "."
    if code := python("-m", "pip", "install", "-q", "--disable-pip-version-check", "-c", pins.name, "-e", target):
        sys.exit(code)
    for stamp in stamps:
        stamp.touch()


def python(*arguments: str) -> int:
    """Bytecode is always kept, since the tests start hundreds of processes."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.run([PYTHON, *arguments], cwd=ROOT, env=environment, check=False).returncode
