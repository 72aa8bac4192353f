"""Whether the model is to see further columns, such as a ticket's subject beside its body."""

import keyword
import re
from collections.abc import Sequence

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical
from orchestrator.common.wording import listed
from orchestrator.scaffold.guesses.column_contents import Column
from orchestrator.scaffold.questions import NONE, Ask, Question

_RESERVED = ("text", "examples", "catalogue", "labels", "true", "false", "none", "self")


def context_columns(table: str, free: Sequence[Column], given: str | None, ask: Ask) -> dict[str, str]:
    """By template variable, each column to show. `given` has their names, with commas between."""
    if given is None:
        offered = [c.name for c in free if c.heading.names_part_of_a_question and len(c.counts) > 1]
        question = Question(
            text=f"{table} also has {listed([f'"{name}"' for name in offered])}. Will production send that too?",
            choices={",".join(offered): "each prompt shows it", NONE: "the model sees the text alone"},
            options=f"--context '{','.join(offered)}' or --context {NONE}",
        )
        given = ask(question) if offered else NONE
    names = {canonical(column.name): column.name for column in free}
    context: dict[str, str] = {}
    for name in () if given == NONE else [given] if canonical(given) in names else given.split(","):
        if canonical(name) not in names:
            advice = suggestion(name, names.values())
            raise InputError(f'--context names "{name}", which is no unused column of {table}. {advice}')
        context[_variable(name, context)] = names[canonical(name)]
    return context


def _variable(heading: str, taken: dict[str, str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", heading.lower()).strip("_")
    is_free = name.isidentifier() and not keyword.iskeyword(name) and name not in (*taken, *_RESERVED)
    return name if is_free else f"column_{len(taken) + 1}"
