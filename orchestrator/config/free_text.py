"""What a configuration cannot ask for when its truth is free text, or when it has none."""

from collections.abc import Iterator
from operator import attrgetter

from orchestrator.config.config import Config
from orchestrator.config.schema import Location

_ONLY_FOR_LABELS = frozendict(
    {
        "history.list_separator": "Remove it.",
        "history.combine_rows": "Give each case one row.",
        "history.aliases": "Remove it.",
        "history.columns.baseline": "Make that column a candidate instead, with `answers: {column: NAME}`.",
        "sample.label_list": "Remove it.",
        "prompt.item_field": "Remove it.",
        "value": "It turns a match rate into money, so remove it.",
    }
)
_SHOWN_THE_TRUTH = ("Builtin.Correctness", "Builtin.Completeness")


def free_text_problems(config: Config) -> Iterator[tuple[Location, str]]:
    settings, history = config.settings, config.settings.history
    if not history.free_text:
        return
    for key, advice in _ONLY_FOR_LABELS.items():
        if attrgetter(key)(settings):
            yield tuple(key.split(".")), f"needs labels, but {why_no_labels(config)}. {advice}"
    if history.columns.truth:
        return
    for key in ("truth_kind", "truth_field", "blank_truth"):
        if getattr(history, key):
            yield ("history", key), "needs `history.columns.truth`."
    if settings.prompt.examples:
        yield ("prompt", "examples"), "needs `history.columns.truth`, which each example shows."
    if settings.jobs and settings.jobs.programmatic:
        yield ("jobs", "programmatic"), "needs `history.columns.truth` to hold answers against."
    if (judge := config.judge) and judge.custom_metrics:
        if any("{{ground_truth}}" in metric.instructions for metric in judge.custom_metrics):
            yield ("jobs", "judge"), "has {{ground_truth}}, which needs `history.columns.truth`."
        for name in (name for name in judge.metrics if name in _SHOWN_THE_TRUTH):
            why = "Custom metrics need a stand-in for the missing truth, which it would take for real. Keep one kind."
            yield ("jobs", "judge"), f"has {name} beside custom metrics. {why}"


def why_no_labels(config: Config) -> str:
    return "the truth is free text" if config.settings.history.columns.truth else "there is no `history.columns.truth`"
