"""Giving each row its category, and making strata of the categories."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path

from orchestrator.common.errors import suggestion
from orchestrator.common.text import canonical
from orchestrator.config.config import Config
from orchestrator.config.consistency import Problems
from orchestrator.config.keys.history_keys import HistorySettings
from orchestrator.config.schema import Location
from orchestrator.dataset.history.cells import CellError, Cells
from orchestrator.dataset.history.rules.category_rules import categorisers
from orchestrator.dataset.history.side_file import SideFile
from orchestrator.dataset.tables.reader import TableReader
from orchestrator.records.rows import Stratum

MAX_CATEGORIES = 1000
MAX_CATEGORY_CHARACTERS = 200
SHARES_TOLERANCE = 0.005  # Lets three shares of 0.333 pass.

ONLY_CATEGORY = "all"


def category_reader(
    history: HistorySettings, root: Path, table: TableReader, tally: CategoryCounts, read: Cells
) -> Callable[[Sequence[str]], str]:
    """From a row's cells to its category as written, or a blank: the side file, then rules, then the column."""
    columns, categories = history.columns, history.categories
    listed = tally.side_file = SideFile(root, categories.file, read) if categories.file else None
    id_at = table.column(columns.id) if columns.id else 0
    rules = [(table.column(column), categorise) for column, categorise in categorisers(history)]
    at = table.column(columns.category) if columns.category else None
    if not categories.file and not rules:
        return itemgetter(at) if at is not None else lambda _: categories.otherwise or ONLY_CATEGORY

    def category(cells: Sequence[str]) -> str:
        if listed and (found := listed.category(cells[id_at].strip())):
            tally.from_side_file.add(found)
            return found
        for tested, categorise in rules:
            if name := categorise(cells[tested]):
                tally.from_rules.add(name)
                return name
        return "" if at is None else cells[at]

    return category


@dataclass(slots=True)
class Spelling:
    """One way of writing a category, with its counts. `key` and `stratum` are canonical names."""

    name: str
    key: str
    stratum: str
    rows: int = 0
    usable: int = 0


@dataclass
class CategoryCounts:
    """The categories met in a history, by each spelling. And those that the side file and the rules have given."""

    config: Config
    is_blank: Callable[[str], bool]
    spellings: dict[str, Spelling] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)
    side_file: SideFile | None = None
    from_side_file: set[str] = field(default_factory=set)
    from_rules: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        pools = self.config.settings.sample.pool
        self._pool_of = {canonical(member): canonical(pool) for pool in pools for member in pools[pool]}

    def spelling(self, written: str) -> Spelling:
        """Where rows whose category is so written are counted. A blank stands for `otherwise`."""
        if self.is_blank(written):
            written = self.config.settings.history.categories.otherwise or ""
        name, key = " ".join(written.split()), canonical(written)
        self.keys.add(key)
        if not key:
            raise CellError("this row has no category. Give it one, or set `history.categories.otherwise`.")
        if len(self.keys) > MAX_CATEGORIES or len(key) > MAX_CATEGORY_CHARACTERS:
            raise CellError(
                f"the limit is {MAX_CATEGORIES:,} categories, with names of up to "
                f"{MAX_CATEGORY_CHARACTERS} characters. Is `history.columns.category` the right column?"
            )
        return self.spellings.setdefault(name, Spelling(name, key, self._pool_of.get(key, key)))

    def counted_strata(self) -> list[Stratum]:
        """The strata after pooling, weighted by their rows in the history."""
        names = self._names()
        pools = {canonical(pool): " ".join(pool.split()) for pool in self.config.settings.sample.pool}
        groups: dict[str, list[Spelling]] = {}
        for spelling in self.spellings.values():
            groups.setdefault(spelling.stratum, []).append(spelling)
        return [
            Stratum(
                category=pools.get(key) or names[key],
                weight=sum(spelling.rows for spelling in group),
                available=sum(spelling.usable for spelling in group),
                pooled=tuple(sorted({names[spelling.key] for spelling in group})) if key in pools else (),
            )
            for key, group in groups.items()
        ]

    def strata(self) -> tuple[Stratum, ...]:
        """The strata as the `sample` settings shape them, heaviest first. Refuses a name that fits none."""
        sample = self.config.settings.sample
        strata = self.counted_strata()
        self.config.document.refuse(self._source_problems())
        self.config.document.refuse(self._pool_problems())
        self.config.document.refuse(self._name_problems([stratum.category for stratum in strata]))
        shares = {canonical(name): share for name, share in (sample.shares or {}).items()}
        exempt = set(map(canonical, sample.exempt))
        shaped = (
            replace(s, weight=shares.get(canonical(s.category), s.weight), exempt=canonical(s.category) in exempt)
            for s in strata
        )
        return tuple(sorted(shaped, key=lambda stratum: (-stratum.weight, canonical(stratum.category))))

    def _names(self) -> dict[str, str]:
        """Each category's commonest spelling."""
        ranked = sorted(self.spellings.values(), key=lambda spelling: (spelling.rows, spelling.name))
        return {spelling.key: spelling.name for spelling in ranked}

    def _source_problems(self) -> Problems:
        """A category that gets no row gets no floor, so a mistake here would ease the criterion unseen."""
        categories = self.config.settings.history.categories
        if categories.file and not self.from_side_file:
            yield ("history", "categories", "file"), "gives no row a category. Are its ids the history's?"
        given = set(map(canonical, self.from_side_file | self.from_rules))
        for index, rule in enumerate(categories.rules):
            if canonical(rule.category) not in given:
                yield ("history", "categories", "rules", index), f'puts no row in "{rule.category}". Mend or remove it.'

    def _pool_problems(self) -> Problems:
        pools = self.config.settings.sample.pool
        members: list[tuple[Location, str]] = [
            (("sample", "pool", pool, index), name) for pool in pools for index, name in enumerate(pools[pool])
        ]
        yield from self._unknown(members, self._names().values())
        for pool in pools:
            if self._pool_of.get(canonical(pool), canonical(pool)) != canonical(pool):
                yield ("sample", "pool", pool), "is itself in another pool. Merge the two."

    def _name_problems(self, categories: Sequence[str]) -> Problems:
        sample = self.config.settings.sample
        for key, names in (("top_up", sample.top_up), ("shares", sample.shares or {})):
            yield from self._unknown([(("sample", key, name), name) for name in names], categories)
        exempt = [(("sample", "exempt", index), name) for index, name in enumerate(sample.exempt)]
        yield from self._unknown(exempt, categories)
        if sample.shares is not None:
            stated = set(map(canonical, sample.shares))
            if absent := sorted(name for name in categories if canonical(name) not in stated):
                yield ("sample", "shares"), f"must name every category, and lacks {', '.join(absent)}."
            if abs((whole := sum(sample.shares.values())) - 1) > SHARES_TOLERANCE:
                yield ("sample", "shares"), f"must add up to 1, and adds up to {whole:g}."

    def _unknown(self, named: Iterable[tuple[Location, str]], known: Iterable[str]) -> Iterator[tuple[Location, str]]:
        by_key = {canonical(name): name for name in sorted(known)}
        seen = set()
        for where, name in named:
            key = canonical(name)
            if key in seen:
                yield where, f'names "{name}" a second time.'
            elif key not in by_key and self._pool_of.get(key) in by_key and key in self.keys:
                yield where, f'names "{name}", which is pooled into "{by_key[self._pool_of[key]]}". Name that.'
            elif key not in by_key:
                yield where, f'names "{name}", which is no category. {suggestion(name, by_key.values())}'
            seen.add(key)
