"""Measures the verdict's error rates, what decisive allocation saves, and how well `plan` predicts both.

    python scripts/simulate.py [--trials 1024] [--part coverage|rules|waves|allocation|criterion]

Every trial is a run on rows from the product's sampler, settled by the product's `decide`. It prints Markdown
tables, and exits 1 if a claim of docs/statistics.md does not hold. It calls no model and no AWS service.
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
from scipy.stats import binom, qmc

from orchestrator.config.config import Config
from orchestrator.config.document import Document
from orchestrator.config.settings import Settings
from orchestrator.dataset.sampling.draw import draw_rows
from orchestrator.decision.deciding import decide
from orchestrator.planning.needs import POWER, SizeSearch
from orchestrator.planning.simulation import Simulation, Truth
from orchestrator.planning.wave_simulation import simulation_of
from orchestrator.records.calls import Attempt
from orchestrator.records.evidence import BASELINE, Evidence, Score
from orchestrator.records.jobs import Target
from orchestrator.records.manifest import Manifest
from orchestrator.records.results.plan import Allocation, Chances
from orchestrator.records.rows import Census, Ledger, Row, Sample, Stratum
from orchestrator.records.verdict import Rule
from orchestrator.scoring.scored_run import Run
from orchestrator.sources.source_table import SOURCES
from orchestrator.stats.bounds import lower_bound, upper_bound

SEED = 1
TRIALS_A_DRAW = 64
ALPHA, AGREEMENT, LEAST_COVERAGE = 0.05, 0.03, 0.93
AT = datetime(2027, 1, 1, tzinfo=UTC)
FLAGS = (Score(0.0), Score(1.0))

SHARES = (45, 22, 14, 10, 9)
BAR = 0.88
BAR_AND_FLOORS = f"{{metric: match, at_least: {BAR}, each_category_at_least: 0.80}}"
FURTHER_CHECKS = (
    "{metric: missing, at_most: 0.04}, {metric: latency_p95, at_most: 6}, {metric: annual_value, at_least: 310000}"
)
PEOPLE = 0.84


@dataclass(frozen=True)
class World:
    """The truth about a candidate: its match rate in each category, in percent.

    With `missing` and `slow`, the shares of answers that lack an item and of calls over the ceiling, it faces
    the further checks as well, beside people who are right on `PEOPLE` of the rows.
    """

    name: str
    match: tuple[float, ...]
    shares: tuple[int, ...] = SHARES
    missing: float | None = None
    slow: float | None = None


NO_GO = (
    World("87.9% everywhere", (87.9,) * 5),
    World("87% everywhere", (87,) * 5),
    World("9% category at 79%, rest 93%", (93, 93, 93, 93, 79)),
    World("9% category at 75%, rest 93%", (93, 93, 93, 93, 75)),
)
UNEVEN = World("94/92/89/87.5/86", (94, 92, 89, 87.5, 86))
GO = (World("90% everywhere", (90,) * 5), World("9% category at 83%, rest 92%", (92, 92, 92, 92, 83)), UNEVEN)
SMALL_IS_WEAKEST = (
    UNEVEN,
    World("97/95/93/92/90", (97, 95, 93, 92, 90)),
    World("96/95/94/93/86", (96, 95, 94, 93, 86)),
    World("96/95/93/91/90, shares 60/20/12/5/3", (96, 95, 93, 91, 90), (60, 20, 12, 5, 3)),
)
LITTLE_TO_GAIN = (
    World("93% everywhere", (93,) * 5),
    World("90/95/95/95/95", (90, 95, 95, 95, 95)),
    World("90.5% everywhere", (90.5,) * 5),
)
BIG_CATEGORY_SHORT = World("45% category at 79.9%, rest 99%", (79.9, 99, 99, 99, 99))
IN_WAVES = (
    *(World(f"{rate}% everywhere", (rate,) * 5) for rate in (96, 93, 90, 87.9, 80, 70, 45)),
    World("9% category at 60%, rest 97%", (97, 97, 97, 97, 60)),
    BIG_CATEGORY_SHORT,
)
FIELDS = {
    (65, 80, 93, 85, 94, 95, 95, 96): 880,
    (55, 65, 72, 80, 85, "W", 93, 94, 95, 96): 920,
    (50, 55, 60, 65, 70, 75, 78, 80, 83, 85, "W", 87): 960,
}
WHOLE_CRITERION = (
    World("match 94%, missing 2%, slow 2.5%", (94,) * 5, missing=2, slow=2.5),
    World("match 94%, missing 4.1%, slow 2.5%", (94,) * 5, missing=4.1, slow=2.5),
    World("match 94%, missing 2%, slow 5.1%", (94,) * 5, missing=2, slow=5.1),
    World("match 89%, missing 2%, slow 2.5%", (89,) * 5, missing=2, slow=2.5),
)


@dataclass(frozen=True, kw_only=True)
class Result:
    """`pooled` is how often the overall estimate alone met the bar, which is all that most tools ask."""

    measured: Chances
    planned: Chances
    pooled: float
    rows: float

    @property
    def gap(self) -> float:
        pairs = zip(vars(self.measured).values(), vars(self.planned).values(), strict=True)
        return max(abs(measured - planned) for measured, planned in pairs)


def configured(world: World, size: int, rule: Rule, allocation: Allocation, candidates: int = 1) -> Config:
    whole = world.missing is not None
    text = f"""
        name: simulation
        history: {{path: none, columns: {{text: t, category: c, truth: y{", baseline: b" if whole else ""}}}}}
        sample: {{size: {size}, allocation: {allocation}}}
        prompt: {{user: none, max_tokens: 100}}
        candidates: {{{", ".join(f"model{n or ''}: {{model: simulated.model}}" for n in range(candidates))}}}
        harness: {{}}
        criterion: {{rule: {rule}, checks: [{BAR_AND_FLOORS}, {FURTHER_CHECKS if whole else ""}]}}
        {"value: {calls_per_week: 600, share_of_calls: 0.18, cost_per_miss: 1250}" if whole else ""}
    """
    document = Document("simulation", text)
    return Config(document=document, settings=document.settings(Settings), judge=None, files={}, known_sources=SOURCES)


def drawn(world: World, config: Config, seed: int) -> Sample:
    """From a history in which every category could fill the sample alone."""
    settings = config.settings
    strata = tuple(Stratum(f"c{index}", share, settings.sample.size) for index, share in enumerate(world.shares))
    rows = [Row(f"{s.category}-{n}", f"{s.category}-{n}", s.category, ()) for s in strata for n in range(s.available)]
    seeded = replace(config, settings=replace(settings, sample=replace(settings.sample, seed=seed)))
    census = Census(file_hash="", read=len(rows), usable=len(rows))
    working = draw_rows(seeded, strata, rows, Ledger())[0]["working"]
    return Sample(slice="working", drawn_at=AT, census=census, strata=strata, rows=working)


def run_of(world: World, config: Config, sample: Sample, luck: Sequence[float], random: np.random.Generator) -> Run:
    """A run in which `luck` holds each category's quantile of the binomial number of right answers."""
    ids = [row.id for rows in sample.by_category.values() for row in rows]
    sizes = [len(rows) for rows in sample.by_category.values()]
    rates = np.array(world.match) / 100
    rights = binom.ppf(luck, sizes, rates)
    match = np.concatenate([random.permutation(size) < right for size, right in zip(sizes, rights, strict=True)])

    def scores(flags: np.ndarray) -> dict[str, Score]:
        return dict(zip(ids, map(FLAGS.__getitem__, flags.tolist()), strict=True))

    ours = Evidence(candidate="model", source="harness", scores={"match": scores(match)})
    manifest = Manifest(
        run="simulated",
        name="simulation",
        at=AT,
        slice="working",
        sandbox=True,
        explore=False,
        account="",
        region="",
        sample_hash="",
        holdout_rows=0,
        variants={"model": ""},
        pieces=(),
    )
    run = Run(manifest=manifest, config=config, sample=sample, evidence=(ours,))
    if world.missing is None or world.slow is None:
        return run
    # Only a wrong answer can lack an item: a dependence that `plan` does not model.
    missing = ~match & (random.random(len(ids)) < world.missing / 100 / np.repeat(1 - rates, sizes))
    people = {"match": scores(random.random(len(ids)) < PEOPLE)}
    seconds = np.where(random.random(len(ids)) < world.slow / 100, 7.0, 3.0).tolist()
    attempts = [Attempt(run="", row=r, number=1, started_at=AT, elapsed=s) for r, s in zip(ids, seconds, strict=True)]
    return replace(
        run,
        evidence=(
            replace(ours, scores=ours.scores | {"missing": scores(missing)}),
            Evidence(candidate=BASELINE, source="baseline", scores=people),
        ),
        attempts={"model": tuple(attempts)},
        targets={"model": Target(profile_arn="", model="simulated.model", destinations=())},
    )


def simulated(world: World, config: Config) -> tuple[Simulation, Truth]:
    """What `plan` works from, given the world's true rates."""
    sample = drawn(world, config, 0)
    if world.missing is not None:
        # `plan` reads people's rates from the sampled rows, so these rows are given the true rate.
        rows = [
            replace(row, baseline=() if index < round(PEOPLE * len(rows)) else ("wrong",))
            for rows in sample.by_category.values()
            for index, row in enumerate(rows)
        ]
        sample = replace(sample, rows=tuple(rows))
    simulation, categories = simulation_of(config, sample), len(world.shares)
    good = {
        "match": world.match,
        "missing": (100 - (world.missing or 0),) * categories,
        "latency_p95": (100 - (world.slow or 0),) * categories,
    }
    return simulation, {trait: tuple(rate / 100 for rate in good[trait.metric]) for trait in simulation.traits}


def simulate(world: World, size: int, rule: Rule, trials: int, allocation: Allocation = "proportional") -> Result:
    """Luck comes from a scrambled Sobol sequence, which is unbiased and far steadier than independent draws."""
    config, random = configured(world, size, rule, allocation), np.random.default_rng(SEED)
    verdicts: Counter[str | None] = Counter()
    pooled = rows = 0
    for trial, luck in enumerate(qmc.Sobol(len(world.shares), seed=SEED).random(trials)):
        if trial % TRIALS_A_DRAW == 0:
            sample = drawn(world, config, seed=trial)
        verdict = decide(run_of(world, config, sample, luck, random))
        verdicts[verdict.verdict] += 1
        pooled += (verdict.candidates["model"].checks[0].estimate or 0) >= BAR
        rows += stop.rows["harness"] if (stop := verdict.candidates["model"].stop) else size
    simulation, truth = simulated(world, config)
    go, no_go, inconclusive = (verdicts[name] / trials for name in ("GO", "NO-GO", "INCONCLUSIVE"))
    return Result(
        measured=Chances(go=go, no_go=no_go, inconclusive=inconclusive),
        planned=simulation.chances(truth, rule),
        pooled=pooled / trials,
        rows=rows / trials,
    )


def rows_needed(world: World, allocation: Allocation) -> int:
    """By `plan`'s own search, with more samples than it can afford."""
    config = configured(world, 320, "confidence", allocation)
    simulation, truth = simulated(world, config)
    need = SizeSearch.of(config, replace(simulation, draws=20_000), allocation=allocation).need(truth, "confidence")
    assert need.size, f"no sample settles {world.name}"
    return need.size


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells: str) -> None:
    print()
    show(*cells)
    print("|---" * len(cells) + "|")


def shown(shares: Iterable[float]) -> str:
    return " / ".join(f"{share * 100:.1f}" for share in shares)


def agreement(results: Sequence[Result]) -> tuple[str, bool]:
    gap = max(result.gap for result in results)
    return f"plan is within {gap * 100:.1f} points of {len(results)} simulated cases", gap <= AGREEMENT


def rules(trials: int) -> Iterator[tuple[str, bool]]:
    head("Truth", "Right verdict", "Pooled estimate alone", "`estimate`", "`confidence`")
    results, false_go = [], []
    for world in (*NO_GO, *GO):
        loose = [simulate(world, size, "estimate", trials) for size in (320, 1000)]
        strict = [simulate(world, size, "confidence", trials) for size in (320, 1000)]
        columns = [r.pooled for r in loose], [r.measured.go for r in loose], [r.measured.go for r in strict]
        show(world.name, "NO-GO" if world in NO_GO else "GO", *map(shown, columns))
        results += loose + strict
        false_go += columns[-1] if world in NO_GO else []
    yield f"confidence gives a false GO at most {max(false_go):.1%} of the time", max(false_go) <= ALPHA
    yield agreement(results)


def waves(trials: int) -> Iterator[tuple[str, bool]]:
    head("Truth", "GO %", "NO-GO %", "Mean calls")
    results = {
        world: simulate(world, 640, "confidence", trials, "waves") for world in dict.fromkeys((*IN_WAVES, *NO_GO))
    }
    for world, result in results.items():
        show(world.name, shown([result.measured.go]), shown([result.measured.no_go]), round(result.rows))
    false_go = max(results[world].measured.go for world in (*NO_GO, BIG_CATEGORY_SHORT))
    yield f"waves give a false GO at most {false_go:.1%} of the time", false_go <= ALPHA
    good = results[IN_WAVES[1]]
    yield f"a 93% candidate takes {good.rows:.0f} calls", good.rows <= 430 and good.measured.go >= POWER
    head("Candidates, cheapest first", "Cap", "Mean calls")
    calls = [raced(field, cap, trials // 4) for field, cap in FIELDS.items()]
    for (field, cap), mean in zip(FIELDS.items(), calls, strict=True):
        show(", ".join(map(str, field)), cap, f"{mean:,.0f}")
    yield f"the first field is settled in {calls[0]:,.0f} calls", calls[0] <= 1800


def raced(field: Sequence[int | str], cap: int, trials: int) -> float:
    """The mean calls that it takes to find the cheapest candidate that passes, or that none does."""
    worlds = [World("", (93, 93, 93, 93, 70) if rate == "W" else (float(rate),) * 5) for rate in field]
    config, random = configured(worlds[0], cap, "confidence", "waves", len(field)), np.random.default_rng(SEED)
    sample, names, calls = drawn(worlds[0], config, SEED), list(config.settings.candidates), 0
    for _ in range(trials):
        runs = [run_of(world, config, sample, random.random(5), random) for world in worlds]
        prices = {name: float(place) for place, name in enumerate(names)}
        manifest = replace(runs[0].manifest, variants={name: name for name in names}, prices=prices)
        evidence = tuple(replace(run.evidence[0], candidate=name) for run, name in zip(runs, names, strict=True))
        verdict = decide(replace(runs[0], manifest=manifest, evidence=evidence))
        calls += sum(found.stop.rows["harness"] for found in verdict.candidates.values() if found.stop)
    return calls / trials


def allocations(trials: int) -> Iterator[tuple[str, bool]]:
    head("Truth", "Proportional rows (GO %)", "Decisive rows (GO %)", "Ratio")
    results, halfway = [], {}
    for world in (*SMALL_IS_WEAKEST, *LITTLE_TO_GAIN):
        many, few = rows_needed(world, "proportional"), rows_needed(world, "decisive")
        pair = simulate(world, many, "confidence", trials), simulate(world, few, "confidence", trials, "decisive")
        cells = (f"{size:,} ({shown([r.measured.go])})" for size, r in zip((many, few), pair, strict=True))
        show(world.name, *cells, f"{many / few:.1f}")
        results += pair
        halfway[world] = round(math.sqrt(few * many / 2))
    head("Truth", "Decisive rows (GO %)", "Proportional, twice the rows (GO %)")
    halved = []
    for world in SMALL_IS_WEAKEST:
        size = halfway[world]
        few_rows = simulate(world, size, "confidence", trials, "decisive")
        twice = simulate(world, 2 * size, "confidence", trials)
        show(world.name, f"{size:,} ({shown([few_rows.measured.go])})", f"{2 * size:,} ({shown([twice.measured.go])})")
        results += few_rows, twice
        halved.append(few_rows.measured.go >= POWER > twice.measured.go)
    yield f"decisive reaches 80% where twice the proportional rows do not, in {sum(halved)} of 4 cases", all(halved)
    yield agreement(results)


def criterion(trials: int) -> Iterator[tuple[str, bool]]:
    head("Truth", "Rule, rows", "Measured GO / NO-GO / INCONCLUSIVE", "`plan`")
    results = []
    cases: list[tuple[World, Rule, int]] = [(world, "estimate", 320) for world in WHOLE_CRITERION]
    for world, rule, size in [*cases, (WHOLE_CRITERION[0], "confidence", 640)]:
        results.append(result := simulate(world, size, rule, trials))
        show(world.name, f"`{rule}`, {size}", *(shown(vars(c).values()) for c in (result.measured, result.planned)))
    yield agreement(results)


def coverage(trials: int) -> Iterator[tuple[str, bool]]:
    """Random designs of one to six categories, each with 2 to 200 rows and a distribution of its own."""
    head("Values", "Designs", "Mean coverage, lower / upper", "Worst, lower / upper")
    random, designs, worst = np.random.default_rng(SEED), 300, 1.0
    for name, marks in {"Pass or fail": (0, 1), "Part marks": (0, 0.5, 0.75, 1), "Paired": (0, 1, 0.5)}.items():
        values, found = np.array(marks), []
        for categories in random.integers(1, 7, designs):
            counts = np.exp(random.uniform(math.log(2), math.log(200), categories)).round()
            shares = random.dirichlet(np.ones(categories))
            chances = random.dirichlet([0.5] * (len(marks) - 1) + [4], categories)
            tallies = random.multinomial(counts.astype(int), chances, size=(4 * trials, categories))
            sample, truth = (tallies @ values, tallies @ values**2, counts, shares, ALPHA), shares @ chances @ values
            found.append([(lower_bound(*sample) <= truth).mean(), (upper_bound(*sample) >= truth).mean()])
        show(name, designs, shown(np.mean(found, axis=0)), shown(np.min(found, axis=0)))
        worst = min(worst, np.min(found))
    yield f"a 95% bound covers the truth at least {worst:.1%} of the time", worst >= LEAST_COVERAGE


PARTS = {"coverage": coverage, "rules": rules, "waves": waves, "allocation": allocations, "criterion": criterion}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1024, choices=[2**power for power in range(4, 17)], metavar="2^N")
    parser.add_argument("--part", choices=PARTS, action="append", help="by default, all")
    arguments = parser.parse_args()
    claims = [(part, *claim) for part in arguments.part or PARTS for claim in PARTS[part](arguments.trials)]
    print()
    for part, claim, holds in claims:
        print(f"{'holds' if holds else 'FAILS'} ({part}): {claim}")
    return 0 if all(holds for *_, holds in claims) else 1


if __name__ == "__main__":
    sys.exit(main())
