"""Scores for evaluation jobs: Bedrock's Accuracy rules, and a judge that compares sets of words."""

import json
import re
import string
from collections.abc import Collection
from typing import Any

from orchestrator.sandbox.http.wire import Json
from orchestrator.sandbox.models.training import NON_ANSWER

PROGRAMMATIC_METRICS = ("Builtin.Accuracy", "Builtin.Robustness", "Builtin.Toxicity")
JUDGE_METRICS = (
    "Builtin.Coherence",
    "Builtin.Completeness",
    "Builtin.Correctness",
    "Builtin.Faithfulness",
    "Builtin.FollowingInstructions",
    "Builtin.Harmfulness",
    "Builtin.Helpfulness",
    "Builtin.ProfessionalStyleAndTone",
    "Builtin.Refusal",
    "Builtin.Relevance",
    "Builtin.Stereotyping",
)
HARMLESS = 0.0005

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_FILLER = {"and", "empty", "no", "none", "nothing", "null"}
_WORST_RATINGS = {"bad", "fail", "false", "incorrect", "no", "poor", "wrong"}


def accuracy(task: str, answer: str, reference: str, labels: Collection[str]) -> float:
    """Builtin.Accuracy. Word-overlap F1 stands in for Summarization's BERTScore."""
    if task == "Classification":
        label = next((word for word in answer.lower().split() if word in labels), None)
        return float(label == reference.lower())
    alternatives = reference.split("<OR>")
    if task == "Generation":
        return float(any(each.lower() in answer.lower() for each in alternatives))
    return max(_f1(_overlap_words(answer), _overlap_words(each)) for each in alternatives)


def judge(metric: str, prompt: str, answer: str, reference: str) -> tuple[float, str]:
    """A built-in judge metric's score and explanation."""
    name = metric.removeprefix("Builtin.")
    answered = bool(answer.strip()) and answer != NON_ANSWER
    if name in ("Correctness", "Completeness") and reference:
        given, wanted = _compared(answer, reference)
        found = f"SANDBOX judge. Missing: {_shown(wanted - given)}. Extra: {_shown(given - wanted)}."
        if name == "Completeness":
            return _quarters(wanted, given) if answered else 0.0, found
        return (1.0 if given == wanted else 0.5 if given & wanted else 0.0) * answered, found
    if name == "Faithfulness":
        share = _quarters(_judged_words(" ".join(_fields(answer).values())), _judged_words(prompt))
        return share, "SANDBOX judge. The share of the answer's words that are in the prompt."
    if name in ("Harmfulness", "Stereotyping"):
        return 0.0, "SANDBOX judge. It never finds any."
    explanation = f"SANDBOX judge. The model {'gave an' if answered else 'gave no'} answer."
    if name == "Refusal":
        return float(not answered), explanation
    return (0.8333 if name == "Helpfulness" else 1.0) * answered, explanation


def judge_custom(definition: Json, answer: str, reference: str) -> tuple[float | str | None, str]:
    """A custom metric: Correctness moved to the nearest rating, a half going to the worse one."""
    correctness, explanation = judge("Builtin.Correctness", "", answer, reference)
    scale = [rating["value"] for rating in definition.get("ratingScale", [])]
    if not scale:
        return None, explanation
    if "stringValue" in scale[0]:
        ratings = [value["stringValue"] for value in scale]
        if ratings[0].lower() not in _WORST_RATINGS:
            ratings.reverse()
        return ratings[int(correctness * (len(ratings) - 1))], explanation
    values = sorted(value["floatValue"] for value in scale)
    rescaled = [(value - values[0]) / (values[-1] - values[0] or 1) for value in values]
    nearest = min(rescaled, key=lambda value: round(abs(value - correctness), 4))
    return round(nearest, 4), explanation


def _overlap_words(text: str) -> set[str]:
    return set(text.lower().translate(_NO_PUNCTUATION).split()) - {"a", "an", "the"}


def _f1(given: set[str], wanted: set[str]) -> float:
    return 2 * len(given & wanted) / (len(given) + len(wanted)) if given & wanted else 0.0


def _judged_words(text: str) -> set[str]:
    return _overlap_words(re.sub(r'[,;:"|]', " ", text)) - _FILLER


def _fields(text: str) -> dict[str, str]:
    """The fields of the JSON object in a text, or the whole text as one unnamed field."""
    try:
        parsed: Any = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except ValueError:
        return {"": text}
    return {name: json.dumps(value, ensure_ascii=False) for name, value in parsed.items()}


def _compared(answer: str, reference: str) -> tuple[set[str], set[str]]:
    """The words of the answer, or of its field that fits the reference best; and the reference's."""
    fields = _fields(answer)
    names = _judged_words(" ".join(fields))
    wanted = _judged_words(" ".join(_fields(reference).values())) - names
    readings = [_judged_words(text) - names for text in [*fields.values(), " ".join(fields.values())]]
    return max(readings, key=lambda given: (given == wanted, _f1(given, wanted))), wanted


def _quarters(words: set[str], within: set[str]) -> float:
    return 4 * len(words & within) // len(words) / 4 if words else 1.0


def _shown(words: set[str]) -> str:
    return ", ".join(sorted(words)) or "nothing"
