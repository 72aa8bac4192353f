"""One candidate's way through the waves, worked out from its evidence alone.

Each wave reads only the rows that it holds, so nothing that was bought early, late or beyond need changes the result.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from orchestrator.config.keys.criterion_keys import Criterion
from orchestrator.decision.checks import Alphas, Bar, bars_of
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.recent_miss import recent_miss
from orchestrator.decision.trials import Trial, bars_and_alphas, presumed, try_bar, untried
from orchestrator.decision.waves.last_wave import LastWave
from orchestrator.decision.waves.stopping import Flags, OpenChecks
from orchestrator.decision.waves.wave_sizes import LEAST_FOR_GO, RowOrder, Wave, waves_for
from orchestrator.records.verdict import Stop, StopReason
from orchestrator.scoring.judge_correction import judge_reviews
from orchestrator.scoring.scored_run import Run

HINT_OF_DECLINE = 0.5
"""The lenient alpha at which the newest rows hold an overall bar open until the next wave."""

type Rows = dict[str, frozenset[str]]
"""Row ids by source."""


@dataclass(frozen=True, kw_only=True)
class Course:
    """Each check where it was last tried, and the `rows` that those read. `wanted` has rows that are still to buy."""

    trials: tuple[Trial, ...]
    rows: Rows
    wanted: Rows
    stop: Stop


class _Lacking(Exception):  # noqa: N818 - it ends a walk, and is no error
    def __init__(self, wanted: Rows) -> None:
        self.wanted = wanted


def course_of(run: Run, candidate: str, criterion: Criterion, order: RowOrder) -> Course:
    bars, alphas = bars_and_alphas(Measurements(run, candidate), criterion)
    walk = _Walk(run=run, candidate=candidate, criterion=criterion, bars=bars, alphas=alphas, order=order)
    try:
        reason, wanted = walk.through_stages(), {}
    except _Lacking as lacking:
        reason, wanted = "unfinished", lacking.wanted
    trials = tuple(walk.trials.get(bar) or untried(Measurements(run, candidate), bar, alphas) for bar in bars)
    stop = Stop(reason=reason, wave=walk.waves_done, rows={source: len(rows) for source, rows in walk.rows.items()})
    return Course(trials=trials, rows=walk.rows, wanted=wanted, stop=stop)


@dataclass(kw_only=True)
class _Walk:
    run: Run
    candidate: str
    criterion: Criterion
    bars: Sequence[Bar]
    alphas: Alphas
    order: RowOrder
    trials: dict[Bar, Trial] = field(default_factory=dict)
    rows: Rows = field(default_factory=dict)
    waves_done: int = 0
    _measured: dict[frozenset[str], Measurements] = field(default_factory=dict)

    def through_stages(self) -> StopReason:
        """Calls come first, then jobs, then people's marks. A candidate goes on only while all it has tried passes."""
        manifest, sources = self.run.manifest, self.run.config.sources_for(self.candidate)
        sources = tuple(source for source in sources if not source.waits_for_people)
        everything = dict.fromkeys((source.name for source in sources), self._all_rows)
        accepted = manifest.accepted and manifest.accepted.candidate == self.candidate and manifest.slice == "working"
        if accepted:
            self._require(everything)
        if manifest.keeps_go == self.candidate:
            self.rows = everything
            self._try([bar for bar in self.bars if self._source(bar) not in self._people], self.alphas)
            self._ask_people()
            self.trials = {bar: presumed(trial) for bar, trial in self.trials.items()}
            return "accepted"
        # A judge that people will correct scores every row, so that no score has a say in which rows count.
        corrected = judge_reviews(self.run.config)
        reviewed = [
            bar for bar in self.bars if self.run.config.awaits_review(bar.metric.name) or bar.metric.name in corrected
        ]
        for jobs in (False, True):
            names = [source.name for source in sources if self._waits_for_jobs(source.name) == jobs]
            bars = [bar for bar in self.bars if self._source(bar) in names and bar not in reviewed]
            reason = self._through_waves(bars, waves_for(jobs=jobs))
            if accepted or (reason is None and self._gate_reads_every_row(names)):
                self._use({name: everything[name] for name in names})
            elif reason is None and not (corrected and jobs):
                self._use(dict.fromkeys(names, self.order.through(LEAST_FOR_GO)))
            self._try([bar for bar in bars if not bar.sequential], self.alphas)
            self._reopen_recent_misses(bars)
            if reason := self._why_not_passed(bars, reason):
                return reason
        if reviewed:
            self._use(everything)
            self._try(reviewed, self.alphas)
        return self._why_not_passed([*reviewed, *self._ask_people()], None) or "passed"

    def _gate_reads_every_row(self, sources: Sequence[str]) -> bool:
        """Against the accepted run, it does. A margin needs every row of both runs, so also of a first one."""
        manifest, signed = self.run.manifest, bars_of(self.criterion, self.run.sample.strata)
        gates = [bar for bar in signed if bar.regression and self._source(bar) in sources]
        return any(bar.threshold or (manifest.accepted and manifest.slice == "working") for bar in gates)

    def _ask_people(self) -> list[Bar]:
        """One job on every row, unless a check has failed. Returns the bars that it tried."""
        if not self._people or any(trial.confident == "fail" for trial in self.trials.values()):
            return []
        self._use(dict.fromkeys(self._people, self._all_rows))
        self._try(bars := [bar for bar in self.bars if self._source(bar) in self._people], self.alphas)
        return bars

    @property
    def _people(self) -> list[str]:
        return [source.name for source in self.run.config.sources_for(self.candidate) if source.waits_for_people]

    @property
    def _all_rows(self) -> frozenset[str]:
        return frozenset(row.id for row in self.run.sample.rows)

    def _through_waves(self, bars: Sequence[Bar], waves: Sequence[Wave]) -> StopReason | None:
        """None if every bar that waves can settle has passed."""
        points, bars = [bar for bar in bars if bar.metric.kind == "point"], [bar for bar in bars if bar.sequential]
        checks = OpenChecks.all(len(bars))
        for wave in waves:
            if not (open_bars := [bar for bar, is_open in zip(bars, checks.open, strict=True) if is_open]):
                break
            self._use(self._rows_of(wave, open_bars))
            self.waves_done += 1
            alphas = wave.alphas(self.alphas, len(waves))
            self._try(open_bars, replace(alphas, go=0) if checks.out_of_reach.any() else alphas, wave=self.waves_done)
            if wave != waves[-1]:
                self._wait_for_recent_rows(open_bars)
            outcomes = np.array([self.trials[bar].confident for bar in bars])
            last = {s: self._last_wave(s, waves) for s in self.rows} if wave != waves[-1] else {}
            checks = checks.after(
                outcomes == "pass",
                outcomes == "fail",
                could_pass=partial(self._foreseen, bars, last, LastWave.could_pass),
                would_fail=partial(self._foreseen, bars, last, LastWave.would_fail),
            )
            if any(map(self._is_hopeless, points)):
                return "out_of_reach"
        if checks.passed.all():
            return None
        return "out_of_reach" if checks.out_of_reach.any() else "out_of_rows"

    def _wait_for_recent_rows(self, bars: Iterable[Bar]) -> None:
        """An early pass must not hide a decline that more rows would show."""
        for trial in (self.trials[bar] for bar in bars if bar.category is None):
            sample = trial.measurements.run.sample
            if trial.confident == "pass" and recent_miss(trial.bar, trial.measure, sample, HINT_OF_DECLINE):
                self.trials[trial.bar] = replace(trial, confident="open")

    def _reopen_recent_misses(self, bars: Iterable[Bar]) -> None:
        """A check that passed early answers to every row that was bought afterwards."""
        for trial in [self.trials[bar] for bar in bars if self.trials[bar].confident == "pass"]:
            measurements = self._measurements(self._source(trial.bar))
            if measurements is not trial.measurements and any(row.date for row in measurements.run.sample.rows):
                again = try_bar(measurements, trial.bar, self.criterion, self.alphas)
                self.trials[trial.bar] = again if again.recent_miss else trial

    def _foreseen(
        self, bars: Sequence[Bar], last: dict[str, LastWave], ask: Callable[[LastWave, Bar], bool], asked: Flags
    ) -> Flags:
        """After the last wave there is nothing to foresee, and nothing is ruled out."""
        pairs = zip(bars, asked, strict=True)
        return np.array([bool(flag) and (not last or ask(last[self._source(bar)], bar)) for bar, flag in pairs])

    def _last_wave(self, source: str, waves: Sequence[Wave]) -> LastWave:
        alphas = waves[-1].alphas(self.alphas, len(waves))
        return LastWave(bought=self._measurements(source), sample=self.run.sample, bars=self.bars, alphas=alphas)

    def _is_hopeless(self, point: Bar) -> bool:
        """Whether a cost or quota is unknown, or would be over its ceiling even if the remaining rows were free."""
        measurements = self._measurements(self._source(point))
        bought, lowest = measurements.run.sample.by_category, measurements.measure(point).low
        part = min(len(bought[category]) / len(rows) for category, rows in self.run.sample.by_category.items() if rows)
        return not math.isfinite(lowest) or not point.cleared_by(float(lowest) * part)

    def _why_not_passed(self, bars: Iterable[Bar], reason: StopReason | None) -> StopReason | None:
        outcomes = {self.trials[bar].confident for bar in bars}
        return "failed" if "fail" in outcomes else reason or ("left_open" if "open" in outcomes else None)

    def _rows_of(self, wave: Wave, open_bars: Iterable[Bar]) -> Rows:
        """Every category while an overall check is open, and afterwards only those with an open floor."""
        categories: dict[str, set[str]] = {}
        for bar in open_bars:
            drawn = categories.setdefault(self._source(bar), set())
            drawn.update(self.run.sample.shares if bar.category is None else [bar.category])
        return {source: self.order.through(wave, drawn) for source, drawn in categories.items()}

    def _use(self, rows: Rows) -> None:
        grown = {source: ids | self.rows.get(source, frozenset()) for source, ids in rows.items()}
        self._require(grown)
        self.rows |= grown
        # Answers that were bought for a scorer count as the first source's own, in time and cost too.
        config = self.run.config
        first = config.sources_for(self.candidate)[0].name
        for source in map(config.source, grown):
            if source.borrows_answers(config, self.candidate) and not source.runs_as_job:
                self.rows[first] = self.rows.get(first, frozenset()) | grown[source.name]

    def _waits_for_jobs(self, source: str) -> bool:
        return self.run.config.waits_for_jobs(source, self.candidate)

    def _require(self, rows: Rows) -> None:
        config = self.run.config
        lent = [ids for source, ids in rows.items() if config.source(source).borrows_answers(config, self.candidate)]
        first = config.sources_for(self.candidate)[0].name
        needed = rows | {first: rows.get(first, frozenset()).union(*lent)}
        if lacking := {s: ids for s, ids in needed.items() if not self.run.has_rows(self.candidate, s, ids)}:
            raise _Lacking(lacking)

    def _try(self, bars: Iterable[Bar], alphas: Alphas, *, wave: int | None = None) -> None:
        for bar in bars:
            whole = bar.metric.reviewed
            measurements = Measurements(self.run, self.candidate) if whole else self._measurements(self._source(bar))
            self.trials[bar] = replace(try_bar(measurements, bar, self.criterion, alphas), wave=wave)

    def _measurements(self, source: str) -> Measurements:
        rows = self.rows.get(source, frozenset())
        if rows not in self._measured:
            self._measured[rows] = Measurements(self.run.only(self.candidate, rows), self.candidate)
        return self._measured[rows]

    def _source(self, bar: Bar) -> str:
        return self.run.config.source_of(bar.metric.name, self.candidate)
