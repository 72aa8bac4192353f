"""The kinds of failure that a user sees as a message, never as a traceback."""

import difflib
from collections.abc import Iterable


class EvaluationError(Exception):
    """Something failed. The message says what, and what to do about it."""

    exit_code = 1


class InputError(EvaluationError):
    """The configuration, a file or an argument is wrong."""

    exit_code = 2


class BusyError(EvaluationError):
    """Another command, here or on another machine, is changing this evaluation."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest of `choices`, or lists them when none is near."""
    by_key = {choice.casefold(): choice for choice in choices}
    if near := difflib.get_close_matches(word.casefold(), by_key, n=1):
        return f'Did you mean "{by_key[near[0]]}"?'
    shown = list(by_key.values())[:25]
    more = ", ..." if len(by_key) > len(shown) else ""
    return f"Choose from: {', '.join(shown)}{more}." if shown else "There is none to choose from."
