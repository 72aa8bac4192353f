"""Drawing the working sample and the hold-out: seeded, stratified, and the same in any row order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from orchestrator.config.config import Config
from orchestrator.config.settings import TableSettings
from orchestrator.dataset.chance import lottery
from orchestrator.dataset.history import read_history
from orchestrator.dataset.sides import SIDES, Sides
from orchestrator.decision.allocation import Rates, allocate
from orchestrator.records.errors import InputError
from orchestrator.records.rows import Census, Draw, Ledger, Row, Sample, Slice, Stratum
from orchestrator.records.text import counted, digest

Counts = dict[str, int]


def recipe(config: Config) -> str:
    """The hash of the settings that shape a draw. Where a file lies and how it is saved are no part of it."""
    settings = config.settings
    history = asdict(settings.history)
    for table in (history, history["categories"]["file"] or {}):
        for key in asdict(TableSettings(path="")):
            table.pop(key, None)
    terms: dict[str, object] = {"history": history, "sample": asdict(settings.sample)}
    if settings.sample.allocation == "decisive" and settings.criterion:
        criterion = asdict(replace(settings.criterion, conditions=()))
        terms |= {"criterion": criterion, "candidates": len(settings.candidates)}
    return digest(_stated(terms))


def _stated(value: Any) -> Any:
    """Without the keys that are unset, so that a key added in a later version alters no recipe."""
    if isinstance(value, dict):
        return {key: _stated(item) for key, item in value.items() if item not in (None, {}, [], ())}
    return [_stated(item) for item in value] if isinstance(value, list | tuple) else value


def draw_sample(
    config: Config, root: Path, ledger: Ledger, *, rates: Rates | None = None, at: datetime | None = None
) -> tuple[Draw, Ledger]:
    """Both slices of the history, dated `at` (now), and the ledger that keeps their texts on their sides."""
    settings = config.settings.sample
    # A side gets about half of a shortlist, and so twice what it would need were this its only stratum.
    largest = max(settings.size, settings.holdout, *settings.top_up.values())
    history = read_history(config, root, keep=4 * largest + 1000)
    _require_rows(config, history.census)
    strata = history.tally.strata()
    rows, ledger = draw_rows(config, strata, history.rows, ledger, rates=rates)
    at = at or datetime.now(UTC).replace(microsecond=0)
    working, holdout = (
        Sample(slice=side, drawn_at=at, census=history.census, strata=strata, rows=rows[side]) for side in SIDES
    )
    return Draw(recipe=recipe(config), working=working, holdout=holdout), ledger


def draw_rows(
    config: Config,
    strata: Sequence[Stratum],
    rows: Sequence[Row],
    ledger: Ledger,
    *,
    rates: Rates | None = None,
) -> tuple[dict[Slice, tuple[Row, ...]], Ledger]:
    """The draw itself, with no I/O. `rows` have distinct ids, and each belongs to one of `strata`."""
    settings = config.settings.sample
    sizes: dict[Slice, int] = {"working": settings.size, "holdout": settings.holdout}

    def allocated(side: Slice, limits: Mapping[str, int]) -> Counts:
        within = [replace(stratum, available=limits[stratum.category]) for stratum in strata]
        size = min(sizes[side], sum(limits.values()))
        return allocate(config, within, size, rates=rates) if size else dict.fromkeys(limits, 0)

    available = {stratum.category: stratum.available for stratum in strata}
    wanted = {side: allocated(side, available) for side in SIDES}
    if any(wanted["working"][name] + wanted["holdout"][name] > count for name, count in available.items()):
        wanted["working"] = allocated("working", _working_part(available, wanted, sizes))
        wanted["holdout"] = allocated("holdout", {c: n - wanted["working"][c] for c, n in available.items()})

    sides = Sides(rows, ledger, seed=settings.seed, holdout=settings.holdout > 0)
    sides.balance(wanted)
    drawn = {}
    for side in SIDES:
        counts, supply = wanted[side], sides.supply[side]
        if supply.total() < min(sizes[side], sum(counts.values())):
            raise _too_few_texts(config, side, supply.total())
        if any(supply[category] < count for category, count in counts.items()):
            counts = allocated(side, supply)
        drawn[side] = _lowest(sides.rows(side), counts, settings.seed)
    return drawn, sides.claim((*drawn["working"], *drawn["holdout"]))


def _working_part(available: Counts, wanted: Mapping[Slice, Counts], sizes: Mapping[Slice, int]) -> Counts:
    """The most that the working side may take of each stratum, where the two sides want more than it has.

    Each stratum is shared in the ratio of the sizes, and the odd rows go to the working side.
    """
    whole = sum(sizes.values())
    return {
        name: rows - min(wanted["holdout"][name], rows * sizes["holdout"] // whole) for name, rows in available.items()
    }


def _lowest(rows: Sequence[Row], counts: Counts, seed: int) -> tuple[Row, ...]:
    """The rows with the lowest tickets in each stratum, shuffled, so that any stretch of them is mixed."""
    ticket, place = lottery(seed, "row"), lottery(seed, "order")
    room, chosen = Counter(counts), []
    for row in sorted(rows, key=lambda row: ticket(row.id)):
        if room[row.category]:
            room[row.category] -= 1
            chosen.append(row)
    return tuple(sorted(chosen, key=lambda row: place(row.id)))


def _require_rows(config: Config, census: Census) -> None:
    settings = config.settings.sample
    if census.usable >= settings.size + settings.holdout:
        return
    held = f" and the hold-out {settings.holdout:,} more" if settings.holdout else ""
    aside = ", ".join(f"{reason}: {count:,}" for reason, count in census.set_aside.items())
    raise InputError(
        f"{config.document.point_at('sample', 'size')} is {settings.size:,}{held}, but "
        f"{config.settings.history.path} has {counted(census.usable, 'usable row')}"
        f"{f' (set aside: {aside})' if aside else ''}. Ask for fewer, or export more history."
    )


def _too_few_texts(config: Config, side: Slice, rows: int) -> InputError:
    key = "size" if side == "working" else "holdout"
    return InputError(
        f"{config.document.point_at('sample', key)} is {getattr(config.settings.sample, key):,}, but that "
        f"side can have only {counted(rows, 'row')}: rows with the same text stay on one side, and a text "
        "that was drawn before stays where it was. Ask for fewer, or export more history."
    )
