"""An editable install finds every package. A wheel has only those that pyproject.toml lists."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(module.parent.relative_to(ROOT).parts) for module in ROOT.glob("orchestrator/**/*.py")}

    assert found - set(listed) == set()
