"""A Jinja2 sandbox that stops a template which would run without end, on any thread."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from jinja2 import Template, Undefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from orchestrator.common.time_limits import TimeAllowance

SECONDS_A_ROW = 0.05
SECONDS_A_CATALOGUE_ROW = 0.000_05
MAX_NUMBER_BITS = 100_000
MAX_REPEATS = 10_000_000

_TIMED = "timed loop"
"""A filter's name that no template can spell."""


class TimedSandbox(ImmutableSandboxedEnvironment):
    """Looks at the clock on each turn of a loop and each call. Only this thread's own work counts."""

    intercepted_binops = frozenset(("*", "**"))

    def __init__(self, *, undefined: type[Undefined]) -> None:
        super().__init__(undefined=undefined)
        self.filters[_TIMED] = self._timed
        self._allowance: TimeAllowance | None = None
        self._deadline = float("inf")
        self._next_look = 0.0

    def timed_template(self, tree: nodes.Template) -> Template:
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, _TIMED, [], [], None, None, lineno=loop.lineno, environment=self)
        return self.from_string(tree)

    def pieces(self, template: Template, variables: Mapping[str, object]) -> Iterator[str]:
        """One row's text. Raises TimeoutError once the template has had its time."""
        if self._allowance is None:
            listed = sum(len(value) for value in variables.values() if isinstance(value, list))
            self._allowance = TimeAllowance(SECONDS_A_ROW + SECONDS_A_CATALOGUE_ROW * listed)
        started = time.thread_time()
        self._deadline = started + self._allowance.left
        yield from template.generate(variables)
        self._allowance.spend(time.thread_time() - started)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._check_time()
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """One huge power or product cannot be stopped part-way, so it is refused beforehand."""
        if isinstance(left, int) and isinstance(right, int):
            bits = (left.bit_length() - 1) * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > MAX_NUMBER_BITS:
                raise OverflowError("a number is too large")
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, Sized) and isinstance(times, int) and len(repeated) * times > MAX_REPEATS:
                raise MemoryError
        return super().call_binop(context, operator, left, right)

    def _timed(self, items: Iterable[object]) -> Iterator[object]:
        for item in items:
            self._check_time()
            yield item

    def _check_time(self) -> None:
        """The thread's own clock is the slower to read, so it is read a hundred times a second at most."""
        if (now := time.monotonic()) > self._next_look:
            self._next_look = now + 0.01
            if time.thread_time() > self._deadline:
                raise TimeoutError("the template takes too long, and was stopped. Look for loops within loops")
