"""The working rows that `try` asks about. They are the same each time, so that two prompts can be compared."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.wording import listed
from orchestrator.decision.waves.wave_sizes import RowOrder
from orchestrator.records.rows import Draw, Sample
from orchestrator.runs.tuning.run_mistakes import latest_working_run
from orchestrator.scoring.mistake_counts import mistakes_in
from orchestrator.workspace.workspace import Workspace

USUAL_ROWS = 5
MOST_ROWS = 50
"""More would amount to a run whose scores nobody records."""


@dataclass(frozen=True, kw_only=True)
class RowChoice:
    rows: int | None = None
    category: str | None = None
    ids: Sequence[str] = ()
    wrong: bool = False

    def __post_init__(self) -> None:
        if self.ids and (self.rows is not None or self.category is not None or self.wrong):
            raise InputError("--id names the rows itself. Leave out --rows, --category and --wrong.")
        if not 1 <= self.count <= MOST_ROWS:
            raise InputError(f"`try` takes 1 to {MOST_ROWS} rows. `bedrock-eval run --explore` scores them all.")

    @property
    def count(self) -> int:
        return len(self.ids) or (USUAL_ROWS if self.rows is None else self.rows)


def rows_to_try(workspace: Workspace, draw: Draw, choice: RowChoice) -> list[str]:
    """Ids, from each category in turn, the largest first."""
    sample = draw.working
    if choice.ids:
        return _named(draw, choice.ids)
    if choice.category is not None:
        if choice.category not in sample.shares:
            raise InputError(f'There is no category "{choice.category}". {suggestion(choice.category, sample.shares)}')
        sample = sample.only({row.id for row in sample.by_category[choice.category]})
    if choice.wrong:
        sample = sample.only(_wrong_last_time(workspace))
    if not sample.rows:
        within = "" if choice.category is None else f" in {choice.category}"
        wrong = " that was wrong in the last run" if choice.wrong else ""
        raise InputError(f"The working sample has no row{within}{wrong}.")
    return _across_categories(sample, workspace.config.settings.sample.seed)[: choice.count]


def _across_categories(sample: Sample, seed: int) -> list[str]:
    order = RowOrder.of(sample, seed).by_category
    turns = zip_longest(*(order[category] for category in sorted(order, key=lambda name: -sample.shares[name])))
    return [row for row in chain.from_iterable(turns) if row is not None]


def _named(draw: Draw, ids: Sequence[str]) -> list[str]:
    working = [row.id for row in draw.working.rows]
    if held := [row.id for row in draw.holdout.rows if row.id in ids]:
        raise InputError(
            f"The hold-out has {listed(held)}, and `try` never shows its rows. Name one in the working sample."
        )
    if unknown := [row for row in ids if row not in working]:
        raise InputError(f'The working sample has no id "{unknown[0]}". {suggestion(unknown[0], working)}')
    return list(dict.fromkeys(ids))


def _wrong_last_time(workspace: Workspace) -> Collection[str]:
    """For each candidate, in the latest run that asked it. If none ever ran, the rows that any other got wrong."""
    names = list(workspace.config.settings.candidates)
    folders = {name: latest_working_run(workspace, name) for name in names}
    runs = {folder: folder.load() for folder in dict.fromkeys(folders.values())}
    found = [own for name in names for own in mistakes_in(runs[folders[name]], [name]).candidates.values()]
    found = found or [own for run in runs.values() for own in mistakes_in(run, run.evaluated).candidates.values()]
    return {row.id for own in found for row in own.wrong if row.reply is not None}
