"""The user's functions and scorers as the step needs them: each of their files, and a package for each import."""

import ast
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path, PurePosixPath, PureWindowsPath

from packaging.utils import canonicalize_name

from orchestrator.common.errors import InputError
from orchestrator.config.config import Config
from orchestrator.config.own_code.data_files import data_files
from orchestrator.config.own_code.user_code import UserFunction
from orchestrator.schedule.dependencies import needed_distributions

MOST_BYTES = 200_000_000


def own_files(config: Config, root: Path) -> dict[str, bytes]:
    """By their names from `root`. Refuses code that would fail, or quietly do something else, in the step."""
    code, data = _scorer_files(config), dict[str, Path]()
    for name, own in config.settings.candidates.items():
        if own.function:
            where = config.document.point_at("candidates", name, "function")
            found = UserFunction.of(own.function, config, root, where=where)
            code |= {_name(path, root): path.read_bytes() for path in found.helpers}
            code[_name(found.path, root)] = found.code
            data |= data_files(config, root, name)
    # A scorer's own file is read from the configuration, wherever it lay.
    carried = {reference.rpartition(":")[0] for reference in config.settings.scorers.values()}
    if outside := [name for name in (*code, *data) if not _lies_within(name) and name not in carried]:
        raise InputError(
            f"{outside[0]} lies outside the folder of {config.document.name}, so a schedule cannot take it along. "
            "Move it in, and name it by a relative path."
        )
    if (size := sum(path.stat().st_size for path in data.values())) > MOST_BYTES:
        raise InputError(
            f"The candidates' `files` hold {size:,} bytes, and a schedule takes along {MOST_BYTES:,} at most. "
            "Have the function fetch the large ones from S3, and change its `version` when they change."
        )
    _require_packages(config, code)
    travelling = {name: content for name, content in code.items() if _lies_within(name)}
    return travelling | {name: path.read_bytes() for name, path in data.items()}


def _scorer_files(config: Config) -> dict[str, bytes]:
    return {name: text.encode() for name, text in config.files.items() if name.endswith(".py")}


def _require_packages(config: Config, code: Mapping[str, bytes]) -> None:
    """A module that is absent here too is passed over, since the code must already do without it."""
    own = {part.removesuffix(".py") for name in code for part in PurePosixPath(name).parts}
    wanted = {module: name for name, content in code.items() for module in _imported(content)}
    foreign = [m for m in wanted if m not in own | sys.stdlib_module_names | {"orchestrator"} and find_spec(m)]
    installed = needed_distributions(schedule.packages if (schedule := config.settings.schedule) else ())
    providers = metadata.packages_distributions() if foreign else {}
    for module in foreign:
        names = sorted(set(map(canonicalize_name, providers.get(module, ()))))
        if installed.isdisjoint(names):
            fix = f"Add {' or '.join(names)} to `schedule.packages`." if names else "Move it beside that file."
            raise InputError(f"{wanted[module]} imports {module}, which the schedule's step would lack. {fix}")


def _imported(code: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case ast.ImportFrom(module=str(module), level=0):
                yield module.partition(".")[0]


def _name(path: Path, root: Path) -> str:
    return (path.relative_to(root.absolute()) if path.is_relative_to(root.absolute()) else path).as_posix()


def _lies_within(name: str) -> bool:
    return not PureWindowsPath(name).anchor and ".." not in PureWindowsPath(name).parts
