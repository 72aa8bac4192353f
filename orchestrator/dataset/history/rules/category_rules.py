"""The first rule that a row meets."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from orchestrator.common.time_limits import timed_search
from orchestrator.config.keys.history_keys import CategoryRule, HistorySettings
from orchestrator.dataset.history.cells import CellError
from orchestrator.dataset.history.rules.keywords import keyword_sieve

FEW_RULES = 3
"""Up to so many are quicker to try in turn than to sift."""

REMEMBERED_CELLS = 10_000

type Categoriser = Callable[[str], str | None]


def categorisers(history: HistorySettings) -> Iterator[tuple[str, Categoriser]]:
    """For each run of rules on one column: that column, and the category that they give to a cell of it."""
    text = history.columns.text
    for column, rules in groupby(history.categories.rules, lambda rule: rule.column or text):
        first_met = _categoriser(list(rules))
        yield column, first_met if column == text else lru_cache(REMEMBERED_CELLS)(first_met)


def _categoriser(rules: Sequence[CategoryRule]) -> Categoriser:
    tests, everything = [_test(rule) for rule in rules], range(len(rules))
    possible = keyword_sieve([rule.pattern or "" for rule in rules]) if len(rules) > FEW_RULES else None

    def first_met(cell: str) -> str | None:
        cell = cell.strip()
        for place in possible(cell) if possible else everything:
            if tests[place](cell):
                return rules[place].category
        return None

    return first_met


def _test(rule: CategoryRule) -> Callable[[str], bool]:
    finds = timed_search(rule.pattern, any_case=True) if rule.pattern else None
    above = -1 if rule.longer_than is None else rule.longer_than
    below = rule.shorter_than or math.inf

    def applies(cell: str) -> bool:
        try:
            return above < len(cell) < below and (finds is None or finds(cell))
        except TimeoutError:
            raise CellError(
                f'the pattern {rule.pattern} of the rule for "{rule.category}" takes too long, and was stopped. '
                "Simplify it in `history.categories.rules`: a repeat within a repeat is the usual cause."
            ) from None

    return applies
