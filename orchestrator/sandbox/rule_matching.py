"""Decides which of a script's rules act on a request, and keeps their counts."""

import random
import threading
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from orchestrator.sandbox.models.training import shared_start
from orchestrator.sandbox.script import FaultKind, ModelFault, Rule, Script

_FRAGMENT = 6
_FEW_RULES = 100


class Rules[R: Rule]:
    """One list of rules. Draws depend on the prompt, so the order of threads does not matter."""

    def __init__(self, rules: Sequence[R], seed: str) -> None:
        self._rules = rules
        self._seed = seed
        self._lock = threading.Lock()
        self._selected: Counter[int] = Counter()
        self._acted: Counter[int] = Counter()
        self._draws: Counter[tuple[int, int]] = Counter()
        self._by_fragment = _index(rules) if len(rules) > _FEW_RULES else {}
        indexed = {number for numbers in self._by_fragment.values() for number in numbers}
        self._unindexed = [number for number in range(len(rules)) if number not in indexed]

    def acting(self, models: Sequence[str], prompt: str, where: Callable[[R], bool] = lambda _: True) -> list[R]:
        """The rules that act on this occasion, in the script's order. Each call is counted."""
        acting = []
        # One lock for all the rules, so that they count the requests in the same order.
        with self._lock:
            for number in self._candidates(prompt):
                rule = self._rules[number]
                if (
                    (not rule.model or any(rule.model in model for model in models))
                    and rule.prompt in prompt
                    and where(rule)
                    and self._acts(number, models, prompt)
                ):
                    acting.append(rule)
        return acting

    def _candidates(self, prompt: str) -> list[int]:
        if not self._by_fragment:
            return self._unindexed
        fragments = {prompt[start : start + _FRAGMENT] for start in range(len(prompt))}
        found = [n for key in self._by_fragment.keys() & fragments for n in self._by_fragment[key]]
        return sorted(self._unindexed + found)

    def _acts(self, number: int, models: Sequence[str], prompt: str) -> bool:
        rule = self._rules[number]
        self._selected[number] += 1
        if self._selected[number] <= rule.after or self._acted[number] == rule.times:
            return False
        if rule.rate < 1:
            key = (number, _digest(models, prompt))
            self._draws[key] += 1
            if random.Random(f"{self._seed} {key} {self._draws[key]}").random() >= rule.rate:
                return False
        self._acted[number] += 1
        return True


class RuleMatcher:
    """A script being played."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.replies = Rules(script.replies, f"{script.seed} replies")
        self.faults = Rules(script.faults, f"{script.seed} faults")
        self.jobs = Rules(script.jobs, f"{script.seed} jobs")
        self.scores = Rules(script.scores, f"{script.seed} scores")
        self.row_faults = Rules(script.row_faults, f"{script.seed} rows")
        self._model_faults = Rules(script.model_faults, f"{script.seed} models")
        self._streaks: Counter[int] = Counter()

    def model_fault(self, model: str, prompt: str) -> tuple[FaultKind, ModelFault] | None:
        """How this Converse call fails, if it does."""
        key = _digest([model], prompt)
        streak = self._streaks.pop(key, 0)
        rules = self._model_faults.acting(
            [model],
            prompt,
            lambda rule: rule.max_consecutive is None or streak < rule.max_consecutive,
        )
        if not rules:
            return None
        self._streaks[key] = streak + 1
        return random.Random(f"{self.script.seed} {key} {streak}").choice(rules[0].kinds), rules[0]


def first[T](values: Iterable[T | None], default: T) -> T:
    """The first value that a rule sets."""
    return next((value for value in values if value is not None), default)


def _digest(models: Sequence[str], prompt: str) -> int:
    return zlib.crc32(" ".join([*models, prompt]).encode(errors="replace"))


def _index(rules: Sequence[Rule]) -> dict[str, list[int]]:
    """File each rule under the fragment where its text parts from its sorted neighbours'."""
    texts = sorted({rule.prompt for rule in rules if len(rule.prompt) >= _FRAGMENT})
    fragments = {}
    for place, text in enumerate(texts):
        neighbours = texts[max(place - 1, 0) : place] + texts[place + 1 : place + 2]
        shared = max((shared_start(text, other) for other in neighbours), default=0)
        start = min(max(shared - _FRAGMENT // 2, 0), len(text) - _FRAGMENT)
        fragments[text] = text[start : start + _FRAGMENT]
    index = defaultdict(list)
    for number, rule in enumerate(rules):
        if rule.prompt in fragments:
            index[fragments[rule.prompt]].append(number)
    return index
