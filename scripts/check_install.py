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
MAX_MEGABYTES = 450
SEALED = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}
HISTORY_TO_PARQUET = """
from pathlib import Path
from arro3 import io

history, settings = Path("datasets/callouts.csv"), Path("evaluation.yaml")
io.write_parquet(io.read_csv(history, io.infer_csv_schema(history, has_header=True), has_header=True), "history.pq")
history.unlink()
settings.write_text(settings.read_text().replace(history.as_posix(), "history.pq"))
"""


def run(*command: object, cwd: Path, code: int = 0) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | SEALED
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode != code:
        sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stderr if code else done.stdout


def distribution(kind: str, scratch: Path) -> str:
    if kind == "git":
        return f"git+{ROOT.as_uri()}"
    # The wheel is built from the sdist, so a file that the sdist lacks is noticed too.
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", ROOT, cwd=scratch)
    return str(next((scratch / "dist").glob({"wheel": "*.whl", "sdist": "*.tar.gz"}[kind])))


def check(kind: str, scratch: Path) -> None:
    venv.create(scratch / "env", with_pip=True)
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "python", "-m", "pip", "install", distribution(kind, scratch), cwd=scratch)
    if (size := megabytes(next((scratch / "env").rglob("site-packages")))) >= MAX_MEGABYTES:
        sys.exit(f"{kind}: the install takes {size} MB, and must stay under {MAX_MEGABYTES}")
    typed = "import importlib.resources as r; assert (r.files('orchestrator') / 'py.typed').is_file()"
    run(programs / "python", "-c", typed, cwd=scratch)
    command, project = programs / "bedrock-eval", scratch / "project"
    run(command, "demo", scratch / "demo", cwd=scratch)
    run(command, "init", project, cwd=scratch)
    run(programs / "python", "-c", HISTORY_TO_PARQUET, cwd=project)
    run(command, "sign", "--by", "Install check", cwd=project)
    run(command, "run", "--sandbox", "--holdout", cwd=project)
    if not list(project.glob("runs/*/scorecard.html")):
        sys.exit(f"{kind}: the run wrote no scorecard")
    run(command, "cleanup", "--sandbox", "--yes", cwd=project)
    if "[cloudformation]" not in run(command, "setup", "--sandbox", "--yes", cwd=project, code=1):
        sys.exit(f"{kind}: setup --sandbox does not name the extra that it needs")
    version = run(command, "--version", cwd=scratch).strip()
    print(f"{kind}: {version} takes {size} MB, and ran demo, init, sign, run --sandbox on Parquet, and cleanup")


def megabytes(folder: Path) -> int:
    """With the bytecode that pip compiles, and pip itself."""
    return round(sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ["wheel"]:
        with tempfile.TemporaryDirectory() as folder:
            check(wanted, Path(folder))
