"""`history.aliases`: the labels that are superseded by others, or mean the same."""

from dataclasses import replace
from pathlib import Path

from orchestrator.common.errors import InputError
from orchestrator.common.labels import label_key, plain_number
from orchestrator.config.config import Config
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.dataset.history.cells import ROUNDED, ROUNDED_NUMBER
from orchestrator.dataset.tables.reader import open_table

MAX_ALIASES = 100_000


def with_aliases(config: Config, root: Path) -> Config:
    """`config` with its table of aliases read in, so that a signature binds it and a run freezes it."""
    if (named := config.settings.history.aliases) is None:
        return config
    settings = TableSettings(path=named) if isinstance(named, str) else named
    pairs = _read_pairs(root, settings, plain_numbers=config.settings.history.number_labels == "plain")
    successors = {label_key(alias): label for alias, label in pairs.items()}
    latest: dict[str, str] = {}
    for alias in sorted(successors):
        _follow(alias, successors, latest)
    return replace(config, aliases={alias: latest[label_key(alias)] for alias in sorted(pairs)})


def _read_pairs(root: Path, settings: TableSettings, *, plain_numbers: bool) -> dict[str, str]:
    pairs: dict[str, tuple[str, str]] = {}
    with open_table(root, settings, ("alias", "label")) as table:
        alias_at, label_at = table.column("alias"), table.column("label")
        for number, cells in table:
            alias, label = (" ".join(cells[at].split()) for at in (alias_at, label_at))
            where = f"{table.name}:{number}"
            if rounded := next(filter(ROUNDED_NUMBER.fullmatch, (alias, label)), None):
                raise InputError(f"{where}: {rounded} {ROUNDED}")
            if plain_numbers:
                alias, label = plain_number(alias), plain_number(label)
            if not (label_key(alias) and label_key(label)):
                raise InputError(f"{where}: a row needs both an alias and a label. Fill it in, or remove it.")
            if label_key(alias) == label_key(label):
                continue
            _, earlier = pairs.setdefault(label_key(alias), (alias, label))
            if label_key(earlier) != label_key(label):
                raise InputError(
                    f'{where}: "{alias}" stands for "{label}" here and for "{earlier}" above. Keep one. '
                    "If those two are the same thing, make one an alias of the other."
                )
            if len(pairs) > MAX_ALIASES:
                raise InputError(f"{table.name} is over the limit of {MAX_ALIASES:,} aliases.")
    return dict(pairs.values())


def _follow(alias: str, successors: dict[str, str], latest: dict[str, str]) -> None:
    """Note in `latest` the label at the end of an alias's chain. Labels that stand for each other end at one."""
    chain: set[str] = set()
    key, label = alias, ""
    while key in successors and key not in latest and key not in chain:
        chain.add(key)
        label = successors[key]
        key = label_key(label)
    latest.update(dict.fromkeys(chain, latest.get(key, label)))
