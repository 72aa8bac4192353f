"""Finished runs built in memory, from synthetic rows, so that every kind of report is a call away."""

import itertools
import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import msgspec

from orchestrator.common.text import digest
from orchestrator.config.config import Config
from orchestrator.config.keys.source_keys import JudgeSettings
from orchestrator.config.settings import Settings
from orchestrator.records.calls import Attempt, Usage
from orchestrator.records.evidence import Score
from orchestrator.records.jobs import Job, Limits, Target
from orchestrator.records.manifest import Manifest, Piece, Signature
from orchestrator.records.rows import Census, Row, Sample, Stratum
from orchestrator.scoring.replies import Reply, score_baseline, score_replies
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.source_table import SOURCES

NOW = datetime(2026, 3, 9, 14, 30, tzinfo=UTC)
ARN = "arn:aws:bedrock:ap-southeast-2:111122223333"

# Made-up words, varied enough that they compress about as well as prose.
WORDS = ["".join(letters) for letters in itertools.product("bdfklmprst", "aeiou", "gnrsv", ("", "er", "ing", "ish"))]

# Each category's share of traffic and rows; then, for each candidate, its right answers in each category.
CATEGORIES = {
    "written report": (0.45, 147),
    "terse with photo": (0.22, 68),
    "unusual equipment": (0.14, 42),
    "repeat fault": (0.10, 35),
    "phone transcript": (0.09, 28),
}
RIGHT = {"larger": (140, 59, 37, 33, 24), "cheaper": (139, 58, 36, 31, 20)}

CHECKS = [
    {"metric": "match", "at_least": 0.88, "each_category_at_least": 0.8},
    {"metric": "missing", "at_most": 0.08},
    {"metric": "judge.Correctness", "at_least": 0.85},
    {"metric": "latency_p95", "at_most": 6},
    {"metric": "cost_per_call", "at_most": 0.02},
]
SETTINGS = {
    "name": "callout-parts",
    "history": {"path": "history.csv", "columns": {"text": "text", "truth": "truth"}, "list_separator": ";"},
    "sample": {"size": 320},
    "prompt": {"user": "user.j2", "answer_field": "items", "max_tokens": 4096},
    "harness": {},
    "jobs": {"programmatic": {}, "judge": "judge.yaml"},
    "criterion": {"rule": "estimate", "checks": CHECKS, "conditions": ["A pilot must count the second trips."]},
    "value": {
        "currency": "AUD",
        "calls_per_week": 600,
        "cost_per_miss": 1250,
        "share_of_calls": 0.18,
        "baseline": 0.84,
        "investment": 310000,
    },
    "quota": {"peak_calls_per_minute": 14},
}


def make_run(
    *,
    categories=CATEGORIES,
    right=RIGHT,
    settings=None,
    baseline=False,
    lost=0,
    mark="",
    template="Name the items in: {{ text }}",
    failures=None,
    reference=None,
    **manifest,
):
    """In each category the first rows are answered rightly. The first `lost` rows of the run get no answer.

    `mark` ends every row text, item and explanation. Further keywords are fields of the manifest.
    """
    config = _config([*right, *(failures or {})], settings or {}, template)
    sample = _sample(categories, mark, baseline=baseline)
    evidence = [score_baseline(sample)] if baseline else []
    for name, counts in right.items():
        replies = _replies(sample, dict(zip(categories, counts, strict=True)), mark)
        for row in sample.rows[:lost]:
            del replies[row.id]
        evidence += [_evidence(config, sample, name, source.name, replies, mark) for source in config.sources]
    variants = {name: digest([name, template]) for name in config.settings.candidates}
    run = manifest.get("run", "run-2")
    defaults = {
        "run": run,
        "name": config.settings.name,
        "at": NOW,
        "slice": "working",
        "sandbox": False,
        "explore": False,
        "account": "111122223333",
        "region": "ap-southeast-2",
        "sample_hash": digest(categories),
        "holdout_rows": 0,
        "variants": variants,
        "pieces": tuple(
            Piece(
                candidate=name, source=source.name, inputs={"prompts": variants[name]}, run=run, at=NOW, place="office"
            )
            for name in right
            for source in config.sources
        ),
        "signatures": (Signature(by="Service manager", at=NOW - timedelta(days=2), hash=digest("terms"), terms={}),),
    }
    return Run(
        manifest=Manifest(**defaults | manifest),
        config=config,
        sample=sample,
        evidence=tuple(evidence),
        attempts={e.candidate: _attempts(e, list(right).index(e.candidate)) for e in evidence if e.source == "harness"},
        targets={name: _target(place) for place, name in enumerate(right)},
        jobs=tuple(_job(run, name, kind.name) for name in right for kind in config.sources if kind.runs_as_job),
        failures=failures or {},
        reference=reference,
    )


def crowded_run(**options):
    """Five candidates and fourteen categories."""
    names = (
        *("bucket and teeth", "hydraulic cylinder", "hydraulic hoses", "engine", "cooling system", "slew drive"),
        *("tracks and idlers", "electrical", "lubrication system", "cab and controls", "air conditioning"),
        *("fire suppression", "boom structure", "other"),
    )
    categories = {name: (30 - 2 * place, 90 - 5 * place) for place, name in enumerate(names)}
    rates = {"sonnet": 0.96, "haiku": 0.9, "nova-pro": 0.92, "nova-lite": 0.84, "llama-tuned": 0.78}
    noise = random.Random(1)
    right = {
        name: [min(round(rows * (rate + noise.uniform(-0.07, 0.05))), rows) for _, rows in categories.values()]
        for name, rate in rates.items()
    }
    return make_run(categories=categories, right=right, baseline=True, **options)


def sized_run(rows):
    """Three candidates, each with a harness and both jobs, on so many rows."""
    categories = {name: (share, round(share * rows)) for name, (share, _) in CATEGORIES.items()}
    rates = {"larger": 0.93, "middling": 0.89, "cheaper": 0.8}
    right = {name: [round(rate * count) for _, count in categories.values()] for name, rate in rates.items()}
    return make_run(categories=categories, right=right, baseline=True)


def _config(names, overrides, template):
    candidates = {
        name: {"model": f"amazon.model-{place}", "usd_per_million": {"input": 3.3 / place, "output": 16.5 / place}}
        for place, name in enumerate(names, 1)
    }
    settings = msgspec.convert(SETTINGS | {"candidates": candidates} | overrides, Settings)
    judged = settings.jobs and settings.jobs.judge
    judge = JudgeSettings(model="amazon.nova-pro-v1:0", metrics=("Builtin.Correctness",)) if judged else None
    return Config(document=None, settings=settings, judge=judge, files={"user.j2": template}, known_sources=SOURCES)


def _sample(categories, mark, *, baseline):
    noise, rows = random.Random(7), []
    for category, (_, count) in categories.items():
        for place in range(count):
            truth = (f"SEAL-{noise.randrange(9)}{mark}", f"BRG-{noise.randrange(9)}{mark}")
            text = f"Callout {len(rows)}: {' '.join(noise.choices(WORDS, k=noise.randrange(8, 60)))}.{mark}"
            today = (truth if place % 6 else truth[:1]) if baseline else None
            rows.append(Row(f"R{len(rows):05}", text, category, truth, today))
    return Sample(
        slice="working",
        drawn_at=NOW - timedelta(days=40),
        census=Census(file_hash=digest("history"), read=5000, usable=5000, second_trips=1020, second_trips_known=5000),
        strata=tuple(Stratum(category, share, count) for category, (share, count) in categories.items()),
        rows=tuple(rows),
    )


def _replies(sample, right, mark):
    """Every third wrong answer swaps a true item for a false one; the others add a false one."""
    replies = {}
    for category, rows in sample.by_category.items():
        for place, row in enumerate(rows):
            wrong = place - right[category]
            items = row.truth if wrong < 0 else (*row.truth[: 1 if wrong % 3 == 0 else 2], f"HOSE-1{mark}")
            replies[row.id] = Reply(json.dumps({"items": items}, ensure_ascii=False))
    return replies


def _evidence(config, sample, name, source, replies, mark):
    lost = {row.id: "throttled" for row in sample.rows if row.id not in replies}
    found = score_replies(sample, replies, form=config.candidate(name).answer, candidate=name, source=source, lost=lost)
    if source == "programmatic":
        return replace(found, scores=found.scores | {"programmatic.Accuracy": found.scores["f1"]})
    if source == "judge":
        # This judge overlooks extra items, and gives half marks for a missing one.
        noise = random.Random(name)
        marks = {
            row: Score(1 - missing / 2, f"Weighed {row}: {' '.join(noise.choices(WORDS, k=50))}.{mark}")
            for row, missing in found.values("missing").items()
        }
        return replace(found, scores=found.scores | {"judge.Correctness": marks})
    return found


def _attempts(evidence, place):
    noise, attempts = random.Random(place), []
    for row in evidence.scores["match"]:
        seconds = noise.lognormvariate(1 - place / 4, 0.3)
        answered = {"usage": Usage(input=1850, output=240), "first_token": seconds / 4, "service_latency": seconds}
        outcome = answered if row in evidence.answers else {"fault": "throttled", "final": True}
        attempts.append(Attempt(run="run", row=row, number=1, started_at=NOW, elapsed=seconds, **outcome))
    return tuple(attempts)


def _target(place):
    return Target(
        profile_arn=f"{ARN}:application-inference-profile/profile{place}",
        model="anthropic.claude-sonnet-4-5",
        destinations=("ap-southeast-2",),
        limits=Limits(tokens_per_minute=200_000, source="Service Quotas"),
    )


def _job(run, candidate, kind):
    name = f"{kind}-{digest(candidate)[:8]}"
    arn = f"{ARN}:evaluation-job/{name}"
    return Job(
        run=run, name=name, candidate=candidate, kind=kind, part=1, launch=1, status="Completed", at=NOW, arn=arn
    )
