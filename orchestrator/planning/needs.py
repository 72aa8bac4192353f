"""The rows that a likely GO needs."""

from dataclasses import dataclass, field, replace
from typing import Self

from orchestrator.config.config import Config
from orchestrator.config.keys.sample_keys import MAX_SAMPLE_ROWS
from orchestrator.planning.allocation import Allocator, Rates
from orchestrator.planning.simulation import Simulation, Truth
from orchestrator.planning.wave_simulation import with_allocation
from orchestrator.records.results.plan import Allocation, Need
from orchestrator.records.verdict import Rule

POWER = 0.8


@dataclass(frozen=True, kw_only=True)
class SizeSearch:
    """Samples of any size under one allocation, as if the history had rows without end."""

    simulation: Simulation
    allocator: Allocator
    _tried: dict[int, Simulation] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, config: Config, simulation: Simulation, *, allocation: Allocation, rates: Rates | None = None) -> Self:
        settings = config.settings
        config = replace(config, settings=replace(settings, sample=replace(settings.sample, allocation=allocation)))
        endless = [replace(stratum, available=MAX_SAMPLE_ROWS) for stratum in simulation.strata]
        return cls(
            simulation=replace(with_allocation(simulation, config), draws=simulation.draws // 2),
            allocator=Allocator(config=config, strata=endless, most=MAX_SAMPLE_ROWS, rates=rates),
        )

    def need(self, truth: Truth, rule: Rule) -> Need:
        """Found by doubling and then halving.

        Power rises with size in a sawtooth, so a slightly smaller size may do, and a slightly larger one may not.
        """
        goals, strata = self.simulation.goals, self.simulation.strata
        allocation = self.allocator.config.settings.sample.allocation
        if hopeless := [g for g in goals if g.level > 1 or (g.level == 1 and rule == "confidence")]:
            return Need(rule=rule, allocation=allocation, size=None, limited_by=hopeless[0].name)
        too_few, size = 1, min(64 * len(strata), MAX_SAMPLE_ROWS)
        while not (reached := self._at(size).reaches(POWER, truth, rule)) and size < MAX_SAMPLE_ROWS:
            too_few, size = size, min(2 * size, MAX_SAMPLE_ROWS)
        while reached and size - too_few > max(size // 40, 1):
            middle = (too_few + size) // 2
            if self._at(middle).reaches(POWER, truth, rule):
                size = middle
            else:
                too_few = middle
        enough = self._at(size)
        passes = enough.passes(truth, rule)
        short = [s.category for s, rows in zip(strata, enough.counts, strict=True) if rows > s.available]
        return Need(
            rule=rule,
            allocation=allocation,
            size=size if reached else None,
            limited_by=min(passes, key=passes.__getitem__).name,
            short=tuple(short) if reached else (),
        )

    def _at(self, size: int) -> Simulation:
        if size not in self._tried:
            self._tried[size] = replace(self.simulation, counts=tuple(self.allocator.rows(size).values()))
        return self._tried[size]
