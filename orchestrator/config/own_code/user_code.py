"""Finding and calling a function in the user's own file, named as `file.py:name`.

Only `load` executes that file, so whatever must not run users' code stays clear of it.
"""

import inspect
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source, decode_source, module_from_spec
from pathlib import Path
from typing import Any, Self
lazy import asyncio

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import digest, storable
from orchestrator.config.config import Config, locate
from orchestrator.config.own_code.scorer_code import scorer_files


@dataclass(frozen=True, kw_only=True)
class UserFunction:
    """The file is read once, so the code that is hashed is the code that runs. `where` starts each message.

    `helpers` has the text of each file beside it that it imports. A function that was `passed` in is called as it is,
    and `code` is then its captured source.
    """

    path: Path
    name: str
    code: bytes
    where: str
    helpers: Mapping[Path, str] = frozendict()
    passed: Callable[..., Any] | None = None

    @classmethod
    def of(cls, reference: str, config: Config, root: Path, *, where: str) -> Self:
        if (passed := config.functions.get(reference)) is None:
            return cls.find(reference, root, where=where)
        file, _, name = reference.rpartition(":")
        return cls(path=root / file, name=name, code=config.files[file].encode(), where=where, passed=passed)

    @classmethod
    def find(cls, reference: str, root: Path, *, where: str) -> Self:
        file, _, name = reference.rpartition(":")
        path = locate(root, file).absolute()

        def text_of(configured: str) -> str | None:
            found = locate(root, configured)
            return decode_source(found.read_bytes()) if found.is_file() else None

        try:
            code, texts = path.read_bytes(), scorer_files(reference, text_of)
        except (SyntaxError, UnicodeError) as error:
            raise InputError(f"{where}: {path.name}, or a file that it imports, is not UTF-8: {error}.") from None
        except OSError as error:
            raise InputError(f"{where}: cannot read {path}: {error.strerror}.") from None
        helpers = {locate(root, other).absolute(): text for other, text in texts.items() if other != file}
        return cls(path=path, name=name, code=code, where=where, helpers=helpers)

    @property
    def hash(self) -> str:
        """Of its name and its files, line ends aside."""
        return digest([self.name, self.code.replace(b"\r\n", b"\n"), *self.helpers.values()])

    def load(self, *parameters: str) -> Callable[..., Any]:
        """The function, which must take these `parameters`. As for a script, it can import the files beside it."""
        function = self.passed or self._imported()
        try:
            inspect.signature(function).bind(*parameters)
        except TypeError as error:
            raise InputError(f"{self.where} is called as {self.name}({', '.join(parameters)}): {error}.") from None
        return function

    def _imported(self) -> Callable[..., Any]:
        _forget(set(map(str, self.helpers)))
        name = f"_bedrock_eval_{self.hash[:12]}"
        module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, str(self.path))))
        module.__file__, sys.modules[module.__name__] = str(self.path), module
        if str(self.path.parent) not in sys.path:
            sys.path.insert(0, str(self.path.parent))
        try:
            with redirect_stdout(sys.stderr):
                exec(compile(self.code, self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.where}: {self.path.name} cannot be imported. {described(error)}") from error
        function: Callable[..., Any] | None = getattr(module, self.name, None)
        if not callable(function):
            names = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(
                f'{self.where}: {self.path.name} has no function "{self.name}". {suggestion(self.name, names)}'
            )
        return function


def _forget(paths: set[str]) -> None:
    """So that they are read afresh: this process may hold older ones."""
    for name, module in list(sys.modules.items()) if paths else ():
        if getattr(module, "__dict__", {}).get("__file__") in paths:
            del sys.modules[name]
    for path in paths:
        # Python would take the cache for current after an edit that kept the size, within the same second.
        with suppress(OSError):
            Path(cache_from_source(path)).unlink()


def called(function: Callable[..., Any], *arguments: object) -> Any:
    """What a function returns, be it sync or async, and whether or not this thread has a running event loop."""
    result = function(*arguments)
    if not inspect.isawaitable(result):
        return result
    with _LOOP_LOCK:
        loop = _event_loop()
    value, exiting = asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()
    if exiting:
        raise exiting
    return value


def described(error: BaseException) -> str:
    """An exception in one line, with the place that raised it."""
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    places = [f" ({Path(frame.filename).name}:{frame.lineno})" for frame in frames if frame.filename != __file__]
    return storable(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{''.join(places)}")


_LOOP_LOCK = threading.Lock()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the whole process, since an async client stays bound to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _awaited(result: Awaitable[object]) -> tuple[object, BaseException | None]:
    """These two exceptions would end the loop, so they are handed back."""
    try:
        return await result, None
    except (SystemExit, KeyboardInterrupt) as exiting:
        return None, exiting
