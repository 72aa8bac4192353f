"""From a row to its prompt. It reads no file and no settings, so an export takes it along."""

from dataclasses import dataclass, field
from functools import cached_property

from jinja2 import StrictUndefined, Undefined

from orchestrator.common.errors import InputError
from orchestrator.dataset.prompts.prompt_template import Entry, PromptTemplate
from orchestrator.records.attachments import Turn
from orchestrator.records.pool import Pool, ShownCase
from orchestrator.records.rows import Prompt, Row
lazy from orchestrator.dataset.prompts.nearest import Excerpts, nearest_cases


@dataclass(frozen=True, kw_only=True)
class PromptParts:
    """All that a candidate's prompts are made of, but the row.

    `examples` is how many past cases a prompt shows, and `excerpt` how many entries of the catalogue, if not all.
    `turns` come before the row's own, and `tool` is a toolSpec as JSON.
    """

    candidate: str
    system_name: str
    system: str
    user_name: str
    user: str
    context: tuple[str, ...]
    labels: tuple[str, ...] | None = None
    catalogue: tuple[dict[str, str], ...] | None = None
    excerpt: int | None = None
    examples: int | None = None
    pool: Pool
    aliases: dict[str, str] = field(default_factory=dict)
    turns: tuple[Turn, ...] = ()
    tool: str = ""
    sends_files: bool = True

    def examples_for(self, row: Row) -> tuple[ShownCase, ...]:
        return nearest_cases(self.pool).examples(row, self.examples) if self.examples else ()

    def excerpt_for(self, row: Row) -> list[Entry]:
        return [self.entries[at] for at in self._excerpts.places(row, self.excerpt or 0)]

    @cached_property
    def entries(self) -> list[Entry]:
        return list(map(Entry, self.catalogue or ()))

    @cached_property
    def _excerpts(self) -> Excerpts:
        return Excerpts(self.entries, self.pool, frozendict(self.aliases))


class PromptWriter:
    """A template sees only the text, the named context, the catalogue, the labels and the examples."""

    def __init__(self, parts: PromptParts, undefined: type[Undefined] = StrictUndefined) -> None:
        self._parts = parts
        shared: dict[str, object] = {}
        if parts.catalogue is not None and not parts.excerpt:
            shared["catalogue"] = parts.entries
        if parts.labels is not None:
            shared["labels"] = parts.labels
        self.retrieved = [name for name, most in (("examples", parts.examples), ("catalogue", parts.excerpt)) if most]
        for name, key in (("labels", "sample.label_list"), ("examples", "prompt.examples")):
            if name in parts.context and name in (*shared, *self.retrieved):
                raise InputError(f"`history.context` and `{key}` both define `{name}`. Rename the first.")
        known = ("text", *parts.context, *self.retrieved)
        self.system = PromptTemplate(parts.system_name, parts.system, known, shared, undefined)
        self.user = PromptTemplate(parts.user_name, parts.user, known, shared, undefined)
        for name in ("text", *self.retrieved):
            if name not in self.system.variables | self.user.variables:
                unseen = "the row" if name == "text" else f"what `prompt.{name}` finds"
                raise InputError(
                    f"{self.user.name} never uses {{{{ {name} }}}}, so {parts.candidate} would not see {unseen}."
                )

    def prompt(self, row: Row) -> Prompt:
        parts, variables = self._parts, self._variables(row)
        prompt = Prompt(
            row.id,
            self.system.render(variables, row.id),
            self.user.render(variables, row.id),
            turns=(*parts.turns, *(row.turns or ())),
            files=(row.files or ()) if parts.sends_files else (),
            tool=parts.tool,
        )
        if not prompt.user:
            raise InputError(f'{self.user.name} gives an empty prompt for row "{row.id}", which Bedrock refuses.')
        return prompt

    def _variables(self, row: Row) -> dict[str, object]:
        parts = self._parts
        if absent := [name for name in parts.context if name not in row.context]:
            raise InputError(f'Row "{row.id}" lacks the context "{absent[0]}".')
        variables: dict[str, object] = {name: row.context[name] for name in parts.context}
        variables["text"] = row.text
        if parts.examples:
            variables["examples"] = [ShownCase(text=e.text, truth=_Truth(e.truth)) for e in parts.examples_for(row)]
        if parts.excerpt:
            variables["catalogue"] = parts.excerpt_for(row)
        return variables


class _Truth(tuple[str, ...]):
    """A list of labels that reads well when a template prints it as it is."""

    __slots__ = ()

    def __str__(self) -> str:
        return "; ".join(self) or "none"
