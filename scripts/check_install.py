"""Install the product as a stranger would, in a clean environment outside the checkout, and use it.

python scripts/check_install.py wheel sdist git
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SEALED = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def run(*command: object, cwd: Path) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | SEALED
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stdout


def distribution(kind: str, scratch: Path) -> str:
    if kind == "git":
        return f"git+{ROOT.as_uri()}"
    # The wheel is built from the sdist, so a file that the sdist lacks is noticed too.
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", ROOT, cwd=scratch)
    return str(next((scratch / "dist").glob({"wheel": "*.whl", "sdist": "*.tar.gz"}[kind])))


def check(kind: str, scratch: Path) -> None:
    venv.create(scratch / "env", with_pip=True)
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "python", "-m", "pip", "install", "--no-compile", distribution(kind, scratch), cwd=scratch)
    typed = "import importlib.resources as r; assert (r.files('orchestrator') / 'py.typed').is_file()"
    run(programs / "python", "-c", typed, cwd=scratch)
    command, project = programs / "bedrock-eval", scratch / "project"
    run(command, "demo", scratch / "demo", cwd=scratch)
    run(command, "init", project, cwd=scratch)
    run(command, "sign", "--by", "Install check", cwd=project)
    run(command, "run", "--sandbox", cwd=project)
    if not list(project.glob("runs/*/scorecard.html")):
        sys.exit(f"{kind}: the run wrote no scorecard")
    print(f"{kind}: {run(command, '--version', cwd=scratch).strip()} ran demo, init, sign and run --sandbox")


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ["wheel"]:
        with tempfile.TemporaryDirectory() as folder:
            check(wanted, Path(folder))
