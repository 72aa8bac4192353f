"""The rules that span several keys, which a schema cannot state."""

import re
from collections.abc import Iterator
from operator import attrgetter

from orchestrator.common.errors import suggestion
from orchestrator.common.text import canonical
from orchestrator.config.candidate_kinds import kind_problems
from orchestrator.config.config import Config
from orchestrator.config.free_text import free_text_problems, why_no_labels
from orchestrator.config.keys.criterion_keys import Check
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.config.keys.human_keys import HumanSettings
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.pilot_designs import condition_problems
from orchestrator.config.request.request_rules import request_problems
from orchestrator.config.schema import Location
from orchestrator.config.settings import Settings
from orchestrator.metrics.marked_metrics import HUMAN_METRIC, JUDGE_METRICS
from orchestrator.metrics.metric_table import METRICS, computed_metrics, metric_named

Problems = Iterator[tuple[Location, str]]

BARS = ("at_least", "at_most", "each_category_at_least", "each_category_at_most")


def settings_problems(config: Config) -> Problems:
    if config.human and any(config.sources_for(name)[0].borrows_answers(config, name) for name in config.models):
        yield ("jobs", "human"), "rates answers, so it needs `harness` or another source of them."
        return
    if problems := list(kind_problems(config)):
        yield from problems
        return
    yield from _history_problems(config.settings.history)
    yield from free_text_problems(config)
    yield from _candidate_problems(config)
    yield from request_problems(config)
    yield from _value_problems(config.settings)
    yield from _criterion_problems(config)
    yield from condition_problems(config.settings)
    programmatic = config.settings.jobs and config.settings.jobs.programmatic
    if programmatic and programmatic.task_type == "Classification" and "Builtin.Toxicity" in programmatic.metrics:
        yield (
            ("jobs", "programmatic", "metrics"),
            "has Builtin.Toxicity, which Classification does not offer.",
        )
    if (aws := config.settings.aws) and aws.allowed_regions and aws.region not in aws.allowed_regions:
        yield ("aws", "region"), f"is {aws.region}, where rows are sent and stored, but `allowed_regions` lacks it."
    if config.settings.max_spend_usd and config.judge and not config.judge.usd_per_million:
        yield (
            ("max_spend_usd",),
            "cannot be kept without `usd_per_million` in the judge's file: no list price is known.",
        )
    if config.settings.sample.allocation == "decisive" and not config.settings.criterion:
        yield ("sample", "allocation"), "is decisive, which needs a `criterion` to decide."
    criterion = config.settings.criterion
    if config.settings.sample.allocation == "waves" and criterion and criterion.rule != "confidence":
        yield ("sample", "allocation"), "is waves, which needs `criterion.rule: confidence`. Or use `proportional`."


def judge_problems(judge: JudgeSettings, settings: Settings) -> Problems:
    if "application-inference-profile/" in judge.model:
        yield ("model",), "is an application profile, which Bedrock refuses as a judge. Name its model."
    if not judge.metrics and not judge.custom_metrics:
        yield (), "needs `metrics` or `custom_metrics`."
    taken = [metric.name.partition(".")[2] for metric in JUDGE_METRICS]
    built_in = [f"Builtin.{name}" for name in taken]
    for index, name in enumerate(judge.metrics):
        if name not in built_in:
            yield (
                ("metrics", index),
                f'is "{name}", which is not a judge metric. {suggestion(name, built_in)}',
            )
    for index, metric in enumerate(judge.custom_metrics):
        if metric.name in taken:
            yield ("custom_metrics", index, "name"), f'is "{metric.name}", which another metric has.'
        taken.append(metric.name)
        if "{{prediction}}" not in metric.instructions:
            yield ("custom_metrics", index, "instructions"), "must hold {{prediction}}, the answer to judge."
    if judge.answers == "harness" and not settings.harness and any(c.model for c in settings.candidates.values()):
        yield ("answers",), "is harness, but the configuration has no `harness` block."


def human_problems(human: HumanSettings) -> Problems:
    names = [metric.name for metric in human.metrics]
    for index, name in enumerate(names):
        if name in names[:index]:
            yield ("metrics", index, "name"), f'is "{name}", which another metric has.'


def _history_problems(history: HistorySettings) -> Problems:
    columns = history.columns
    answers = [columns.truth, columns.baseline, columns.second_trip, *history.fields.values()]
    hidden = {canonical(column) for column in answers if column}
    roles = {("columns", role): getattr(columns, role) or "" for role in ("text", "images", "documents", "messages")}
    shown = roles | {("context", k): v for k, v in history.context.items()}
    for where, column in shown.items():
        if canonical(column) in hidden:
            yield ("history", *where), f'is "{column}", which holds an answer. A prompt must not see it.'
    for name in history.context:
        if not name.isidentifier() or name in ("text", "catalogue"):
            yield ("history", "context", name), "cannot name a template variable. Choose another word."
    if not history.list_separator and "empty_list" in (history.blank_truth, history.blank_baseline):
        yield ("history",), "needs `list_separator`: a single label cannot be an `empty_list`."
    if history.categories.file and not columns.id:
        yield ("history", "categories", "file"), "is joined by id, so it needs `history.columns.id`."
    for index, rule in enumerate(history.categories.rules):
        try:
            re.compile(rule.pattern or "")
        except re.error as error:
            yield ("history", "categories", "rules", index, "pattern"), f"is no regular expression: {error}."


def _candidate_problems(config: Config) -> Problems:
    for candidate in config.candidates:
        where, prompt = ("candidates", candidate.name), candidate.prompt
        for key in ("user", "max_tokens"):
            if candidate.model and getattr(prompt, key) is None:
                yield ("prompt",), f"needs `{key}`, unless every candidate has its own."
        if not prompt.answer_field:
            for key in ("answer_schema", "structured_output"):
                if getattr(prompt, key) and not (prompt.item_field and key == "answer_schema"):
                    yield ("prompt",), f"needs `answer_field` to go with `{key}`."
            if config.settings.history.fields:
                yield ("history", "fields"), "needs `prompt.answer_field`: the fields are read from JSON."
        if prompt.max_tokens and prompt.max_tokens <= (budget := prompt.thinking_budget):
            yield where, f"has a thinking budget of {budget:,}, so `max_tokens` must be higher: it counts thinking too."
        if prompt.cache and not prompt.system:
            yield ("prompt",), "needs `system` to go with `cache`: the system prompt is what is cached."
        if config.settings.max_spend_usd and candidate.model and not candidate.settings.usd_per_million:
            yield (*where, "model"), "has no list price here, so it needs `usd_per_million` to keep `max_spend_usd`."


def _value_problems(settings: Settings) -> Problems:
    if not (value := settings.value):
        return
    if settings.history.columns.baseline:
        for key in ("baseline", "baseline_missing"):
            if getattr(value, key) is not None:
                yield ("value", key), "is stated, but the history has a baseline column to measure. Keep one."
    elif value.baseline is None:
        yield ("value",), "needs `baseline`, since there is no `history.columns.baseline` to measure."
    if value.share_of_calls and value.misses_per_week:
        yield ("value",), "has `share_of_calls` and `misses_per_week`, which are two formulas. Keep one."


def _criterion_problems(config: Config) -> Problems:
    if not (criterion := config.settings.criterion):
        return
    for index, check in enumerate(criterion.checks):
        where = ("criterion", "checks", index)
        if reason := _why_unmeasured(check.metric, config):
            yield (*where, "metric"), f'is "{check.metric}", {reason}'
        else:
            yield from _bar_problems(check, where)
        if check.review_rows and metric_named(check.metric).reviewed and not config.awaits_review(check.metric):
            yield (*where, "review_rows"), "applies only to an imported review. The human job rates every row."
    if all(check.metric in ("programmatic.Robustness", "job.Robustness") for check in criterion.checks):
        yield ("criterion",), "rests on Robustness alone, which is at its best when every answer is wrong."
    if not any(getattr(check, bar) is not None for check in criterion.checks for bar in BARS):
        yield ("criterion",), "needs a bar: with only `no_regression`, a first run would pass unseen."


def _why_unmeasured(name: str, config: Config) -> str | None:
    operating = {metric.name: metric for metric in METRICS if metric.needs}
    if name in operating:
        metric = operating[name]
        if metric.of_any_call and any(c.settings.function for c in config.candidates):
            return None
        if not config.models and "harness" in metric.needs:
            return "which cannot be measured on any of these candidates."
        unset = (key for key in metric.needs if not attrgetter(key)(config.settings))
        key = next(unset, None)
        return key and f"which needs {f'`{key}: true`' if '.' in key else f'a `{key}` block'}."
    if name in config.row_metrics or HUMAN_METRIC.fullmatch(name):
        return None
    if name in (metric.name for metric in computed_metrics()):
        return f"which compares labels, but {why_no_labels(config)}. Check a judge, a scorer or `human.<name>`."
    return f"which this configuration does not measure. {suggestion(name, [*config.row_metrics, *operating])}"


def _bar_problems(check: Check, where: Location) -> Problems:
    metric = metric_named(check.metric)
    bars = {key: getattr(check, key) for key in BARS if getattr(check, key) is not None}
    better, wanted = ("higher", "at_least") if metric.higher_is_better else ("lower", "at_most")
    if not bars and not check.no_regression:
        yield where, f"needs a bar, such as `{wanted}`."
    for key, bar in bars.items():
        if not key.endswith(wanted):
            yield (
                (*where, key),
                f"points the wrong way: {better} is better for {metric.name}. Use `{wanted}`.",
            )
        elif metric.kind == "mean" and not 0 <= bar <= metric.top:
            yield (*where, key), f"is {bar:g}, but {metric.name} runs from 0 to {metric.top:g} (88% is 0.88)."
        elif key.startswith("each") and metric.derived:
            yield (*where, key), f"does not apply: {metric.name} exists only for the traffic as a whole."
    if check.no_regression and (metric.kind != "mean" or metric.reviewed):
        yield (*where, "no_regression"), "applies only to computed, programmatic and judge scores."
    if check.review_rows and not (metric.reviewed or metric.name.startswith(("judge.", "job."))):
        yield (*where, "review_rows"), "applies only to `human.<name>` and to a judge's metrics."
    if check.margin and not check.no_regression:
        yield (*where, "margin"), "applies only with `no_regression`."
    if check.margin and check.margin >= metric.top:
        yield (*where, "margin"), f"is {check.margin:g}, which allows any drop (3 points is 0.03)."
