"""The one record of a metric, which validation, checks, warnings, reports and the manual all read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec

from orchestrator.records.evidence import Answer, Score
from orchestrator.records.rows import Row


class AnsweredRow(msgspec.Struct, frozen=True, kw_only=True):
    """A row and one answer to it. `given`, `true` and both kinds of field are in the form in which labels compare."""

    row: Row
    answer: Answer
    given: frozenset[str]
    true: frozenset[str]
    valid: bool
    given_fields: Mapping[str, str]
    true_fields: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """What a metric means, what it needs, and how it is folded.

    A `mean` lies between 0 and `top`, and so has bounds; a `p95` has bounds too. A `point` has no declared
    range and no bounds, and `money` borrows those of the match rate.
    """

    name: str
    meaning: str
    kind: Literal["mean", "p95", "point", "money"] = "mean"
    higher_is_better: bool = True
    top: float = 1
    unit: Literal["rate", "score", "seconds", "usd", "money"] = "score"

    score: Callable[[AnsweredRow], float | Score] | None = None
    """For a metric that is computed from answers. An answer with a `problem` gets the worst value."""

    reads_truth: bool = True
    """Whether wrong answers score worse. A criterion with no such metric cannot fail."""

    reads_reply: bool = False
    """Whether it needs a model's whole reply, which people's answers in the history do not have."""

    loophole: str | None = None
    """A useless answer that passes, where this is the only metric that reads the truth."""

    needs: tuple[str, ...] = ()
    """The keys of the configuration that must be set, such as `harness.stream`."""

    of_any_call: bool = False
    """Whether a function's calls give it too, without what it `needs`."""

    derived: bool = False
    """Worked out from other figures, and only for the traffic as a whole."""

    by_formula: bool = False
    """Bedrock computes it, so it is no judge's opinion."""

    reviewed: bool = False
    """People mark it, so it is tried once, last. `Config.awaits_review` tells a review's marks from a job's."""

    @property
    def worst(self) -> float:
        return 0 if self.higher_is_better else self.top
