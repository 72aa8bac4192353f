"""What the scheduled step is told to install."""

from pathlib import Path

import pytest

from orchestrator import InputError
from orchestrator.schedule import bootstrap
from orchestrator.schedule.dependencies import pinned_dependencies

ROOT = Path(__file__).parents[2]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a distribution's metadata ahead of all that is really installed."""
    monkeypatch.syspath_prepend(tmp_path)

    def one(name, version, *requirements):
        (folder := tmp_path / f"{name}-{version}.dist-info").mkdir()
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requirements)]
        (folder / "METADATA").write_text("\n".join(lines))

    return one


def test_all_that_linux_needs_is_pinned_through_extras_and_cycles_and_nothing_else(install):
    install("bedrock_eval_orchestrator", "1", "Direct_One[fast]>=1", 'unused; extra == "dev"')
    install("direct_one", "1.5", 'speedup; extra == "fast"', 'unused; extra == "slow"', 'unused; os_name == "nt"')
    install("speedup", "2.0", "direct-one", 'penguin; sys_platform == "linux"')
    install("penguin", "3")
    install("unused", "4")

    assert pinned_dependencies() == b"direct-one==1.5\npenguin==3\nspeedup==2.0\n"


def test_a_dependency_that_is_not_installed_is_named(install):
    install("bedrock_eval_orchestrator", "1", "gone-missing")

    with pytest.raises(InputError, match="gone-missing is not installed"):
        pinned_dependencies()


def test_the_launcher_fetches_the_projects_python_with_the_pinned_uv():
    assert (ROOT / ".python-version").read_text().strip() == bootstrap.PYTHON
    assert bootstrap.UV in (ROOT / "constraints.txt").read_text().splitlines()
