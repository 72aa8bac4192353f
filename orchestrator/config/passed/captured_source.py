"""A function object as the text of a module: its source, and that of every name which it reads from outside itself.

That text is what gets hashed, so changing a helper or a constant counts as changing the function.
"""

import ast
import dis
import inspect
import linecache
import math
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from orchestrator.common.errors import InputError
from orchestrator.common.text import digest

type Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[2]),
)


@dataclass(frozen=True, kw_only=True)
class Captured:
    """The source code of a function that was passed from Python.

    `text` defines `name`. It lacks the `opaque` names, whose values, such as a client, cannot be written down.
    """

    name: str
    text: str
    opaque: tuple[str, ...]


def captured(function: Callable[..., object], *, where: str) -> Captured:
    """`where` starts each message."""
    own = getattr(function, "__name__", "")
    name, module = own if own.isidentifier() else "function", _Module(where)
    module.define(name, function)
    return Captured(name=name, text="\n\n".join(module.statements) + "\n", opaque=tuple(module.opaque))


class _Module:
    def __init__(self, where: str) -> None:
        self._where = where
        self._defined: set[tuple[str, int]] = set()
        self.statements: list[str] = []
        self.opaque: list[str] = []

    def define(self, name: str, value: object) -> None:
        if (name, id(value)) in self._defined:
            return
        if any(name == other for other, _ in self._defined):
            self.opaque.append(f"{name} (which has two meanings)")
        self._defined.add((name, id(value)))
        if hasattr(type(value), "cache_info"):
            value = inspect.unwrap(value)  # type: ignore[arg-type]
        if statement := _imported(name, value):
            self.statements.append(statement)
        elif isinstance(value, FunctionType):
            self._define_function(name, value)
        else:
            self.statements.append(f"{name} = {self._written(name, value)}")
            method = getattr(value, "__func__", None) or getattr(value, "func", None) or type(value).__call__
            if isinstance(method, FunctionType) and not _is_installed(method.__code__.co_filename):
                self._define_function(f"{name}_call", method)

    def _define_function(self, name: str, function: FunctionType) -> None:
        """Decorators and defaults have already run, so their results are written in their place."""
        node = self._definition(function)
        arguments, keywords = node.args, function.__kwdefaults__ or {}

        def default(value: object) -> ast.expr:
            return ast.parse(self._written(f"a default of {name}", value), mode="eval").body

        arguments.defaults = [default(value) for value in function.__defaults__ or ()]
        arguments.kw_defaults = [default(keywords[a.arg]) if a.arg in keywords else None for a in arguments.kwonlyargs]
        for part in ast.walk(arguments):
            if isinstance(part, ast.arg):
                part.annotation = None
        for used, value in _outer_values(function):
            self.define(used, value)
        changed = (name for part in ast.walk(node) if isinstance(part, ast.Nonlocal) for name in part.names)
        self.opaque += [name for name in changed if name in function.__code__.co_freevars]
        if isinstance(node, ast.Lambda):
            self.statements.append(f"{name} = {ast.unparse(node)}")
        else:
            node.name, node.decorator_list, node.returns = name, [], None
            self.statements.append(ast.unparse(node))

    def _written(self, name: str, value: object) -> str:
        try:
            return _literal(value)
        except TypeError, RecursionError:
            self.opaque.append(f"{name} (a {type(value).__name__})")
            return repr(f"a {type(value).__qualname__}")

    def _definition(self, function: FunctionType) -> Definition:
        code = function.__code__
        linecache.checkcache(code.co_filename)
        text = inspect.getsourcefile(code) and "".join(linecache.getlines(code.co_filename, function.__globals__))
        if text and Path(code.co_filename).is_file() and code not in _compiled(text):
            raise InputError(
                f"{self._where}: {Path(code.co_filename).name} has changed since {code.co_name} was loaded from it. "
                "Import it again."
            )
        found = [node for node in ast.walk(ast.parse(text or "")) if _is_source_of(node, code)]
        if not found:
            raise InputError(
                f"{self._where}: Python has not kept the source of {code.co_name}. Define it in a file or a notebook."
            )
        innermost = found[-1]
        assert isinstance(innermost, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        return innermost


def _is_source_of(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return node.name == code.co_name and (*node.decorator_list, node)[0].lineno == code.co_firstlineno
    if not (isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and node.lineno == code.co_firstlineno):
        return False
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno or 0, node.body.end_col_offset or 0)
    spans = [((line or 0, at or 0), (last or 0, to)) for line, last, at, to in code.co_positions() if to]
    return all(start <= first and last <= end for first, last in spans)


@cache
def _compiled(text: str) -> list[CodeType]:
    try:
        return list(_nested(compile(text, "", "exec", dont_inherit=True)))
    except SyntaxError:
        return []


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _outer_values(function: FunctionType) -> Iterator[tuple[str, object]]:
    code = function.__code__
    yield from zip(code.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True)
    for step in (step for part in _nested(code) for step in dis.get_instructions(part)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            yield step.argval, eval(step.argval, function.__globals__)  # Unlike a look-up, this resolves a lazy import.


def _imported(name: str, value: object) -> str | None:
    """The statement that imports a module, or something from an installed one."""
    if isinstance(value, ModuleType):
        file = getattr(value, "__file__", None)
        own = "" if file is None or _is_installed(file) else f"  # {digest(Path(file).read_bytes())}"
        return f"import {value.__name__} as {name}{own}"
    module, inner = sys.modules.get(getattr(value, "__module__", None) or ""), getattr(value, "__name__", None)
    if module is None or not isinstance(inner, str) or getattr(module, inner, None) is not value:
        return None
    file = getattr(module, "__file__", None)
    installed = _is_installed(file) if file else module.__name__ in sys.stdlib_module_names
    return f"from {module.__name__} import {inner} as {name}" if installed else None


def _is_installed(file: str) -> bool:
    return any(Path(file).resolve().is_relative_to(Path(folder).resolve()) for folder in _INSTALLED)


def _literal(value: object) -> str:
    """The same text in every process. A subclass, such as a defaultdict, behaves otherwise and so has none."""
    kind = type(value)
    if value is None or kind in (bool, int, str, bytes):
        return repr(value)
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, re.Pattern):
        return f"__import__('re').compile({value.pattern!r}, {value.flags})"
    if isinstance(value, dict | frozendict) and kind in (dict, frozendict):
        return f"{{{', '.join(f'{_literal(key)}: {_literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple | set | frozenset) and kind in (list, tuple, set, frozenset):
        items = [_literal(item) for item in value]
        return f"{kind.__name__}([{', '.join(items if kind in (list, tuple) else sorted(items))}])"
    raise TypeError(kind)
