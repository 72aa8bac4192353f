"""Drawing the working sample and the hold-out: seeded, stratified, and the same in any row order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from orchestrator.common.errors import InputError
from orchestrator.common.text import counted, digest, stated
from orchestrator.config.config import Config
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.history.repeated_ids import repeated_id
from orchestrator.dataset.history.scan import Keeping
from orchestrator.dataset.history.shortlist import column_cells, read_history
from orchestrator.dataset.prompts.attached_files import files_folder, with_checked_files
from orchestrator.dataset.sampling.label_list import with_label_list
from orchestrator.dataset.sampling.ledger_marks import exact_mark, text_mark, with_near_duplicates, with_others
from orchestrator.dataset.sampling.seeded_hashes import lottery
from orchestrator.dataset.sampling.sides import SIDES, Marker, Sides, with_repeats
from orchestrator.records.rows import Census, Draw, Ledger, Row, Sample, Slice, Stratum
lazy from orchestrator.planning.allocation import Rates, allocate

Counts = dict[str, int]

# Only a random shortlist of each stratum is drawn from. A side gets about half of it, so twice its need.
# With groups it gets a quarter, so the shortlist is twice as long.
AMPLE = 4
SPARE_ROWS = 1000


def drawing_terms(config: Config) -> dict[str, Any]:
    """The settings that say which rows are drawn. Not where a file lies, how it is saved, or the context."""
    history = stated(replace(config.settings.history, aliases=None, baseline_name=None, context={}, files_folder=None))
    for table in (history, history.get("categories", {}).get("file", {})):
        for saved_how in fields(TableSettings):
            table.pop(saved_how.name, None)
    return {"history": history, "sample": stated(config.settings.sample)}


def recipe(config: Config) -> str:
    """The hash of all that shapes a draw."""
    settings, terms = config.settings, drawing_terms(config)
    if settings.sample.allocation == "decisive" and settings.criterion:
        terms |= {"criterion": replace(settings.criterion, conditions=()), "candidates": len(settings.candidates)}
    return digest(stated(terms))


def draw_sample(
    config: Config,
    root: Path,
    ledger: Ledger,
    *,
    others: Sequence[Ledger] = (),
    rates: Rates | None = None,
    at: datetime | None = None,
    as_format_1: bool = False,
) -> tuple[Draw, Ledger]:
    """Both slices of the history, dated `at` (now), and the ledger that keeps their texts on their sides.

    What `others` have marked is respected and copied, so that the ledger alone gives the same rows again.
    """
    settings, columns = config.settings.sample, config.settings.history.columns
    mark, ample = exact_mark if as_format_1 else text_mark, 2 * AMPLE if columns.group else AMPLE
    if not as_format_1:
        ledger, *others = (
            with_near_duplicates(each, column_cells(config, root, columns.text)) if each.format == 1 else each
            for each in (ledger, *others)
        )
    claimed = {name for each in (ledger, *others) for name in (*each.working, *each.holdout, *each.shown)}
    claimed.update(name for other in others for name in other.shown_since)
    largest = max(settings.size, settings.holdout, *settings.top_up.values())
    keeping = Keeping(most=ample * largest + SPARE_ROWS + 2 * len(claimed))
    history = read_history(config, root, keeping, as_format_1=as_format_1)
    _require_rows(config, history.census)
    strata = history.tally.strata()
    wanted = _wanted(config, strata, rates)
    shortlist: list[Row] = []
    same_every_time = []
    for name in (stratum.category for stratum in strata):
        room = ample * max(wanted[side][name] for side in SIDES) + SPARE_ROWS * 10 // len(strata)
        fixed = slice(len(shortlist), len(shortlist) + min(room, SPARE_ROWS))
        for row in history.rows(name):
            shortlist.append(row)
            # An earlier, larger draw may have claimed every low ticket for one side.
            if (room := room - (mark(row) not in claimed)) == 0:
                break
        same_every_time += shortlist[fixed]
    if not as_format_1:
        history.slips.refuse(shortlist)
    rows, ledger = draw_rows(config, strata, shortlist, with_others(ledger, others, shortlist), rates=rates, mark=mark)
    rows = {side: with_checked_files(files_folder(config, root), rows[side]) for side in SIDES}
    if ledger.holdout:
        strata = with_repeats(strata, same_every_time, mark)
    at = at or datetime.now(UTC).replace(microsecond=0)
    if conflicts := history.truths.conflicts(strata):
        conflicts = replace(conflicts, repeated=repeated_id(config.settings.history, root))
    census = replace(history.census, conflicts=conflicts)
    working, holdout = (
        Sample(slice=side, drawn_at=at, census=census, strata=strata, rows=rows[side]) for side in SIDES
    )
    draw = Draw(
        recipe=recipe(config),
        working=working,
        holdout=holdout,
        label_rows=history.truths.label_rows(),
        context=config.settings.history.context,
    )
    return with_label_list(config, root, draw, ledger), ledger


def draw_rows(
    config: Config,
    strata: Sequence[Stratum],
    rows: Sequence[Row],
    ledger: Ledger,
    *,
    rates: Rates | None = None,
    mark: Marker = text_mark,
) -> tuple[dict[Slice, tuple[Row, ...]], Ledger]:
    """The draw itself, with no I/O. `rows` have distinct ids, and each belongs to one of `strata`."""
    settings = config.settings.sample
    sizes, wanted = _sizes(config), _wanted(config, strata, rates)
    sides = Sides(rows, ledger, wanted, mark, seed=settings.seed, holdout=settings.holdout > 0)
    drawn: dict[Slice, tuple[Row, ...]] = {}
    for side in SIDES:
        counts, supply = wanted[side], sides.supply[side]
        if supply.total() < min(sizes[side], sum(counts.values())):
            raise _too_few_texts(config, side, supply.total())
        if any(supply[category] < count for category, count in counts.items()):
            counts = _allocated(config, strata, sizes[side], supply, rates)
        drawn[side] = _lowest(sides.rows[side], counts, settings.seed)
    return drawn, sides.claim(drawn)


def _sizes(config: Config) -> dict[Slice, int]:
    return {"working": config.settings.sample.size, "holdout": config.settings.sample.holdout}


def _wanted(config: Config, strata: Sequence[Stratum], rates: Rates | None) -> dict[Slice, Counts]:
    """Each side's rows by stratum. One with too few for both is shared in the ratio of their sizes."""
    sizes, available = _sizes(config), {stratum.category: stratum.available for stratum in strata}
    working, holdout = (_allocated(config, strata, sizes[side], available, rates) for side in SIDES)
    if any(working[name] + holdout[name] > rows for name, rows in available.items()):
        share = Fraction(sizes["holdout"], sum(sizes.values()))
        limits = {name: rows - min(holdout[name], int(rows * share)) for name, rows in available.items()}
        working = _allocated(config, strata, sizes["working"], limits, rates)
        limits = {name: rows - working[name] for name, rows in available.items()}
        holdout = _allocated(config, strata, sizes["holdout"], limits, rates)
    return {"working": working, "holdout": holdout}


def _allocated(
    config: Config, strata: Sequence[Stratum], size: int, limits: Mapping[str, int], rates: Rates | None
) -> Counts:
    within = [replace(stratum, available=limits[stratum.category]) for stratum in strata]
    return allocate(config, within, min(size, sum(limits.values())), rates=rates)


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
        f"{config.document.point_at('sample', key)} is {getattr(config.settings.sample, key):,}, but there is "
        f"room for only {counted(rows, 'row')}. The working sample and the hold-out share no text, near-duplicate or "
        "group, and each keeps what any evaluation in this folder drew for it. No case that was shown as an example "
        "is held out. Ask for fewer, or export more history."
    )
