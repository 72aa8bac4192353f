"""Which columns hold what goes with a case's text: its photos, its documents and its earlier turns.

Any of them may have been added once the case was over, and would then show the answer. So a column is taken unasked
only where its heading, or the transcript itself, says what it is.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path, PurePath

from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical
from orchestrator.dataset.history.cells import CellError
from orchestrator.dataset.prompts.attached_files import TEXT_FORMATS, paths_in
from orchestrator.dataset.prompts.earlier_turns import turns_before
from orchestrator.records.attachments import PACKED_FORMATS
from orchestrator.scaffold.guesses.column_contents import Column
from orchestrator.scaffold.questions import NONE, Ask, Question

ATTACHED = frozendict(images="photos", documents="documents", messages="earlier turns")
CELLS_LOOKED_AT = 200

_ROLE_BY_SUFFIX = {
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "heic", "bmp", "tif", "tiff"), "images"),
    **dict.fromkeys((*PACKED_FORMATS, *TEXT_FORMATS), "documents"),
}
_TRANSCRIPT = re.compile(r"""\[\s*"?\{.*?\b(?:role|from|speaker)\\?['"]\s*:""", re.DOTALL)


class Attachments:
    """`columns` has those that look like paths or transcripts, with the roles that their cells fit."""

    def __init__(self, table: str, columns: Sequence[Column], folder: Path) -> None:
        self._table, self._folder = table, folder
        free = [column for column in columns if not column.heading.names_a_truth]
        self.columns = {column: roles for column in free if (roles := self._roles(column))}

    def require_a_text(self, others: Sequence[Column]) -> None:
        """A whole transcript must not become the text, since it holds the answer."""
        prose = (c for c in others if c.is_wording and c.words >= 2 and not c.heading.names_an_outcome)
        if any(prose) or any(column.heading.names_a_text for column in others):
            return
        for column, roles in self.columns.items():
            text = "the last thing that the user said" if "messages" in roles else "the question, even if it is blank"
            raise InputError(
                f'"{column.name}" in {self._table} holds {ATTACHED[min(roles)]}, and no column seems to hold a text. '
                f"Add one with {text}, and name it with --text."
            )

    def chosen(self, settled: Mapping[str, Column | None], text: Column, ask: Ask) -> dict[str, Column | None]:
        """A column for each role, or None. What is `settled` stands."""
        chosen: dict[str, Column | None] = {}
        for role in ATTACHED:
            offered = [c for c, roles in self.columns.items() if role in roles and c not in settled.values()]
            chosen[role] = column = settled[role] if role in settled else self._choose(role, offered, text, ask)
            if column and (problem := self._problem(role, column)):
                raise InputError(f'"{column.name}" in {self._table}: {problem} To do without, pass --{role} {NONE}.')
        return chosen

    def _roles(self, column: Column) -> set[str]:
        cells = _first_cells(column)
        if 2 * sum(bool(_TRANSCRIPT.match(cell)) for cell in cells) > len(cells):
            return {"messages"}
        roles = [_ROLE_BY_SUFFIX.get(_suffix(path)) for path in _paths(column)]
        if roles.count(None) >= len(roles) / 2:
            return set()
        # A file's name may only say where a row came from, or end a sentence.
        is_photos = "images" in roles and column.words < 3
        if is_photos or column.heading.names_an_attachment or self._has_files(column):
            return set(filter(None, roles))
        return set()

    def _choose(self, role: str, offered: Sequence[Column], text: Column, ask: Ask) -> Column | None:
        if not offered:
            return None
        if len(offered) == 1 and _came_with_the_case(role, offered[0], text):
            return offered[0]
        question = Question(
            text=f"Which column of {self._table} holds the {ATTACHED[role]} that production will send with a text?",
            choices={**{c.name: c.description for c in offered}, NONE: "they came later, or will not be sent"},
            options=f"--{role} COLUMN or --{role} {NONE}",
        )
        return {column.name: column for column in offered}.get(ask(question))

    def _problem(self, role: str, column: Column) -> str | None:
        if role == "messages":
            try:
                for cell in _first_cells(column):
                    turns_before("", cell)
            except CellError as error:
                return str(error)
        elif len(self.columns.get(column, ())) > 1:
            return "it has both photos and documents. Give each kind a column of its own."
        elif (paths := _paths(column)) and not self._has_files(column):
            return (
                f'its files, such as "{paths[0][:80]}", are not in {self._folder.absolute()}. Put them there, or '
                "name their folder with --files-folder."
            )
        return None

    def _has_files(self, column: Column) -> bool:
        folder = self._folder.resolve()
        places = (folder / path for path in _paths(column) if path.isprintable())
        return any(place.is_file() and place.resolve().is_relative_to(folder) for place in places)


def _came_with_the_case(role: str, column: Column, text: Column) -> bool:
    if role != "messages":
        return column.heading.names_an_attachment
    rows = islice(((own, cell) for own, cell in zip(text.cells, column.cells, strict=True) if cell), CELLS_LOOKED_AT)
    try:
        return column.heading.names_earlier_turns or all(_is_cut_at(own, cell) for own, cell in rows)
    except CellError:
        return False


def _is_cut_at(text: str, transcript: str) -> bool:
    return any(turn.role == "user" and canonical(turn.text) == canonical(text) for turn in turns_before("", transcript))


def _first_cells(column: Column) -> list[str]:
    return list(islice((cell for cell in column.cells if cell not in ("", "[]")), CELLS_LOOKED_AT))


def _paths(column: Column) -> list[str]:
    return [path for cell in _first_cells(column) for path in paths_in(cell)]


def _suffix(path: str) -> str:
    return PurePath(path.partition("?")[0]).suffix.lower().removeprefix(".")
