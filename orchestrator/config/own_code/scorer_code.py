"""What can be known of a scorer without running it: the files that it is made of, and whether it reads the truth."""

import ast
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from orchestrator.common.errors import InputError


def scorer_files(reference: str, text_of: Callable[[str], str | None]) -> dict[str, str]:
    """The file of `file.py:name`, then each file beside it that it imports, at any remove. Texts are by path."""
    first = reference.rpartition(":")[0]
    folder, waiting, found = _path(first).parent, [first], dict[str, str]()
    for name in waiting:
        if name not in found and (text := text_of(name)) is not None:
            found[name] = text
            waiting += _imported_files(_parsed(name, text), folder, _path(name).parent)
    return found


def reads_truth(reference: str, texts: Mapping[str, str]) -> bool:
    """Whether `.truth` or `.fields` occurs in the function, or in anything of those files that it names."""
    statements = [statement for name, text in texts.items() for statement in _parsed(name, text).body]
    waiting, seen = [reference.rpartition(":")[2]], set[str]()
    for name in waiting:
        if name in seen:
            continue
        seen.add(name)
        for node in (node for each in statements if name in _defined(each) for node in ast.walk(each)):
            match node:
                case ast.Attribute(attr="truth" | "fields"):
                    return True
                case ast.Name(id=used) | ast.Attribute(attr=used) | ast.alias(name=used):
                    waiting.append(used)
    return False


def _parsed(name: str, text: str) -> ast.Module:
    try:
        return ast.parse(text, name)
    except SyntaxError as error:
        raise InputError(f"{name}:{error.lineno or 1} is not valid Python: {error.msg}.") from None


def _path(configured: str) -> PurePosixPath:
    return PurePosixPath(configured.replace("\\", "/"))


def _imported_files(module: ast.Module, folder: PurePosixPath, package: PurePosixPath) -> Iterator[str]:
    """Where each import would be found if it were the user's own. Relative ones start from `package`."""
    for node in ast.walk(module):
        match node:
            case ast.Import(names=aliases):
                start, dotted = folder, [alias.name for alias in aliases]
            case ast.ImportFrom(module=parent, names=aliases, level=level):
                start = (folder, package, *package.parents, *[folder] * level)[level]
                dotted = [f"{parent}.{alias.name}" if parent else alias.name for alias in aliases]
            case _:
                continue
        for parts in (name.removesuffix(".*").split(".") for name in dotted if name != "*"):
            for path in (start.joinpath(*parts[: depth + 1]) for depth in range(len(parts))):
                yield from (f"{path}.py", f"{path}/__init__.py")


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.ImportFrom(names=aliases):
            return [alias.asname for alias in aliases if alias.asname]
    return []
