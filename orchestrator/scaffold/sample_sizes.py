"""The sample that `init` proposes: a cap that gives a good candidate its GO, as far as the history allows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical, counted
from orchestrator.common.wording import chance, percent
from orchestrator.config.config import Config
from orchestrator.config.document import Document
from orchestrator.config.settings import Settings
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.planning.allocation import allocate
from orchestrator.planning.goals import goals_of, planned_alphas
from orchestrator.planning.needs import POWER, SizeSearch
from orchestrator.planning.power import comfortable
from orchestrator.planning.simulation import Simulation
from orchestrator.planning.wave_simulation import WaveSimulation, simulation_of
from orchestrator.records.rows import Ledger, Stratum
from orchestrator.scaffold.survey import Survey
from orchestrator.sources.source_table import SOURCES

BAR, FLOOR = 0.85, 0.75
POOL = "pooled"
SEED = 7

SIDE = 0.4
"""Of the history, for the working sample and for the hold-out. Like texts stay on one side, so some are left over."""

LEAST_CATEGORY_ROWS, LEAST_CATEGORY_SHARE = 40, 0.03
"""A category with fewer rows on a side, or less of the traffic, is pooled."""

MARGIN = 1.05
"""The chance of a GO rises with the cap in a sawtooth, so a cap that only just does is raised a little."""

GROWTH, DISTINCT, MAX_TEXTS_DRAWN = 1.5, 0.95, 20_000
"""With under `DISTINCT` of its texts distinct, a history is drawn from at growing caps, unless it is that large."""


@dataclass(frozen=True, kw_only=True)
class SampleSizes:
    """The sample that `init` proposes.

    `notes` says what a history that is too small can decide, and what would help.
    """

    size: int
    holdout: int
    pooled: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Design:
    """One side of the draw, with as many rows as `part` of the history supplies."""

    found: Survey
    candidates: int
    part: float
    _known: dict[int, Simulation] = field(default_factory=dict, init=False)

    @cached_property
    def pooled(self) -> list[str]:
        """Pooling everything would leave no floor at all, so then smaller categories keep theirs."""
        pooled = self._rarer_than(LEAST_CATEGORY_ROWS)
        return self._rarer_than(LEAST_CATEGORY_ROWS / 2) if len(pooled) == len(self.found.traffic) else pooled

    def _rarer_than(self, rows: float) -> list[str]:
        """The categories too rare to judge alone, and the next rarest too, until together they are not."""
        supply, pooled, cases = self._supply, list[str](), LEAST_CATEGORY_SHARE * self.found.cases
        for name in sorted(supply, key=supply.__getitem__):
            rare = supply[name] < rows or self.found.traffic[name] < cases
            if rare or (pooled and sum(map(supply.__getitem__, pooled)) < rows):
                pooled.append(name)
        return sorted(pooled, key=canonical) if len(pooled) > 1 else []

    @property
    def rows(self) -> int:
        return min(math.floor(self.found.texts * self.part), sum(stratum.available for stratum in self._strata))

    @cached_property
    def need(self) -> int:
        simulation = self._simulation(self.rows)
        search = SizeSearch.of(self._config, simulation, allocation="waves")
        size = search.need(comfortable(simulation, {}), "confidence").size
        return 20 * math.ceil((size or self.rows) * MARGIN / 20)

    def cap(self, match: float) -> int:
        """Repeated texts tell less than their number, so a history that has many needs more than `need`."""
        enough = self._simulation(self.rows)
        if not enough.reaches(POWER, comfortable(enough, {"match": match}), "confidence"):
            return self.rows
        size = min(self.need, self.rows)
        while size < self.rows and self._has_repeats and self.chance_of_go(size, match) < POWER:
            size = min(20 * math.ceil(size * GROWTH / 20), self.rows)
        return size

    def chance_of_go(self, size: int, match: float) -> float:
        if size not in self._known:
            self._known[size] = (self._has_repeats and self._drawn(size)) or self._simulation(size)
        simulation = self._known[size]
        return simulation.chances(comfortable(simulation, {"match": match}), "confidence").go

    @property
    def _has_repeats(self) -> bool:
        return self.found.texts < min(DISTINCT * sum(self.found.labelled.values()), MAX_TEXTS_DRAWN)

    def _drawn(self, size: int) -> Simulation | None:
        """On the very rows that `sample` would draw. Whatever keeps it from drawing, `sample` will explain."""
        config, pool = self._config, {POOL: tuple(self.pooled)} if self.pooled else {}
        sample = replace(config.settings.sample, size=size, holdout=size if self.part < 1 else 0, pool=pool, seed=SEED)
        config = replace(config, settings=replace(config.settings, sample=sample))
        try:
            return simulation_of(config, draw_sample(config, Path(), Ledger())[0].working)
        except InputError:
            return None

    def _simulation(self, size: int) -> WaveSimulation:
        config, strata = self._config, self._strata
        return WaveSimulation(
            strata=strata,
            counts=tuple(allocate(config, strata, size).values()),
            goals=tuple(goals_of(config, strata)),
            alphas=planned_alphas(config, strata),
        )

    @cached_property
    def _supply(self) -> dict[str, float]:
        return {name: self.found.labelled[name] * self.part for name in self.found.traffic}

    @cached_property
    def _strata(self) -> tuple[Stratum, ...]:
        traffic, supply, pooled = self.found.traffic, self._supply, set(self.pooled)
        groups = [[name] for name in traffic if name not in pooled] + ([list(pooled)] if pooled else [])
        return tuple(
            Stratum(str(place), sum(traffic[name] for name in names), math.floor(sum(supply[name] for name in names)))
            for place, names in enumerate(groups)
        )

    @cached_property
    def _config(self) -> Config:
        floor = FLOOR if self.found.history.columns.category and not self.found.history.free_text else None
        settings = {
            "name": "proposal",
            "history": self.found.history,
            "sample": {"size": 2, "allocation": "waves"},
            "candidates": {str(number): {"model": "any.model"} for number in range(self.candidates)},
            "harness": {},
            "criterion": {
                "rule": "confidence",
                "checks": [{"metric": "match", "at_least": BAR, "each_category_at_least": floor}],
            },
        }
        converted = msgspec.convert(settings, Settings, from_attributes=True)
        return Config(document=Document("", ""), settings=converted, judge=None, files={}, known_sources=SOURCES)


def sample_sizes(found: Survey, *, candidates: int) -> SampleSizes:
    """With a hold-out, unless even an excellent candidate would then seldom get its GO."""
    if not found.traffic:
        found = replace(found, traffic={POOL: found.cases}, labelled={POOL: found.texts})
    good, excellent = (1 + BAR) / 2, (3 + BAR) / 4
    design = halved = _Design(found, candidates, SIDE)
    if not halved.rows or halved.chance_of_go(halved.cap(good), excellent) < POWER:
        design = replace(halved, part=1)
    size = design.cap(good)
    notes = (
        [] if design is halved else ["The history is too small to hold rows back, so each new prompt is a further try."]
    )
    if (power := design.chance_of_go(size, good)) < POWER:
        notes += _shortfall(design, size, good, power)
    return SampleSizes(size=size, holdout=size if design is halved else 0, pooled=design.pooled, notes=notes)


def _shortfall(design: _Design, size: int, good: float, power: float) -> Iterator[str]:
    rates = (rate / 100 for rate in range(math.ceil(good * 100), 101))
    enough = next((rate for rate in rates if design.chance_of_go(size, rate) >= POWER), None)
    yield (
        f"With {counted(size, 'row')}, a model that is right {percent(good, 1)} of the time gets its GO only "
        f"{chance(power)} of the time. "
        + (f"One that is right {percent(enough, 0)} of the time usually does" if enough else "No model can get a GO")
        + ", and a poor one is still ruled out."
    )
    cases = max(math.ceil(design.need / SIDE), design.found.cases + 1)
    yield f"To settle more, export at least {cases:,} cases, pool more categories, or name fewer candidates."
