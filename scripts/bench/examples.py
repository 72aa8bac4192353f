"""`sample` with five examples in each of 1,000 prompts, beside the same `sample` without them.

python scripts/bench/examples.py [ROWS]
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from workload import COMMAND, timed, write_starter

SHOWING = "{% for example in examples %}{{ example.text }}: {{ example.truth }}\n{% endfor %}"


def main(folder: Path, rows: int) -> None:
    write_starter(folder, rows=rows)
    configuration, template = folder / "evaluation.yaml", folder / "templates/parts_user.j2"
    configuration.write_text(re.sub(r"(?m)^  size: \d+", "  size: 1000", configuration.read_text()))

    def drawn() -> float:
        shutil.rmtree(folder / "signatures", ignore_errors=True)
        return timed([*COMMAND, "sample"], folder).seconds

    plain = min(drawn(), drawn())
    configuration.write_text(configuration.read_text().replace("\nprompt:", "\nprompt:\n  examples: {nearest: 5}\n"))
    template.write_text(SHOWING + template.read_text())
    shown = min(drawn(), drawn())
    print(f"{rows:,} rows: {shown:.1f} s with examples, {plain:.1f} s without ({shown / plain:.1f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100_000)
