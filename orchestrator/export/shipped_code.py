"""The product's own modules as one flat package, so that production runs what was measured without the product."""

import re
import sys
from collections.abc import Iterable
from importlib.metadata import version
from importlib.resources import files

_OWN_IMPORT = re.compile(r"^((?:lazy )?from )orchestrator\.((?:\w+\.)*(\w+))(?= import )", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"^(?:lazy )?(?:import (\w+)|from (\w+)[\w.]* import )", re.MULTILINE)


def shipped_modules(*, retrieves: bool) -> dict[str, str]:
    """By file name: `production.py` as the package's `__init__.py`, and all that it imports.

    No two of the product's modules share a name. Retrieval is imported lazily, so it can stay behind.
    """
    found: dict[str, str] = {}
    wanted = [("export.production", "__init__")]
    while wanted:
        module, name = wanted.pop()
        if f"{name}.py" not in found and (retrieves or name != "nearest"):
            source = files("orchestrator").joinpath(f"{module.replace('.', '/')}.py").read_text()
            found[f"{name}.py"] = _OWN_IMPORT.sub(r"\1.\3", source)
            wanted += [(module, name) for _, module, name in _OWN_IMPORT.findall(source)]
    return dict(sorted(found.items()))


def requirements(sources: Iterable[str]) -> str:
    """The libraries that they import, at the versions here: another may rank or render differently."""
    imported = {"".join(names) for source in sources for names in _OTHER_IMPORT.findall(source)}
    pinned = [f"{name}=={version(name)}" for name in sorted(imported - sys.stdlib_module_names)]
    return "\n".join([f"boto3>={version('boto3')}", *pinned, ""])
