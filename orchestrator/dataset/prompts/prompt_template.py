"""One template, checked when it is compiled and limited when it is rendered."""

import traceback
from collections.abc import Iterable, Mapping

from jinja2 import TemplateSyntaxError, Undefined, meta, nodes

from orchestrator.common.errors import InputError, suggestion
from orchestrator.common.text import canonical
from orchestrator.dataset.prompts.timed_templates import TimedSandbox

MAX_PROMPT_CHARACTERS = 2_000_000

_TOO_LONG = f"the prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters"


class Entry(dict[str, str]):
    """A row of the catalogue. As in every table, a column's case and spacing do not matter."""

    def __missing__(self, column: object) -> str:
        for name, cell in self.items():
            if canonical(name) == canonical(str(column)):
                return cell
        raise KeyError(column)


class PromptTemplate:
    """One template file, compiled and checked."""

    def __init__(
        self, name: str, source: str, known: Iterable[str], shared: Mapping[str, object], undefined: type[Undefined]
    ) -> None:
        self.name, self.source, self._shared = name, source, shared
        self._constant: str | None = None
        self._sandbox = environment = TimedSandbox(undefined=undefined)
        # The same row must always give the same prompt, or no answer could be resumed or joined to it.
        del environment.filters["random"], environment.globals["lipsum"]
        try:
            tree = environment.parse(source)
            self.variables = meta.find_undeclared_variables(tree)
            self._check(tree, [*known, *shared])
            self._template = environment.timed_template(tree)
        except TemplateSyntaxError as error:
            raise InputError(f"{name}:{error.lineno}: {error.message}") from None
        except RecursionError, SyntaxError:
            raise InputError(f"{name} is nested too deeply.") from None
        except MemoryError:
            raise InputError(f"{name}: {_TOO_LONG}.") from None

    def render(self, variables: Mapping[str, object], row: str) -> str:
        if self._constant is not None:
            return self._constant
        depends_on_row = not self.variables.isdisjoint(variables)
        pieces, length = [], 0
        try:
            for piece in self._sandbox.pieces(self._template, {**variables, **self._shared}):
                pieces.append(piece)
                if (length := length + len(piece)) > MAX_PROMPT_CHARACTERS:
                    raise ValueError(_TOO_LONG)
        except Exception as error:  # A template is a program, and may raise anything.
            lines = [f":{f.lineno}" for f in traceback.extract_tb(error.__traceback__) if f.filename == "<template>"]
            message = _TOO_LONG if isinstance(error, MemoryError) else str(error)
            message = message.replace(f"'{__name__}.Entry object' has no attribute", "the catalogue has no column")
            which = f' (row "{row}")' if depends_on_row else ""
            raise InputError(f"{self.name}{''.join(lines[-1:])}: {message.rstrip('.')}{which}.") from None
        text = "".join(pieces).strip()
        self._constant = None if depends_on_row else text
        return text

    def _check(self, tree: nodes.Template, known: list[str]) -> None:
        for other in tree.find_all((nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
            raise InputError(f"{self.name}:{other.lineno}: a template cannot load another. Paste its text in.")
        for node in tree.find_all(nodes.Name):
            if node.name in self.variables and node.name not in known:
                advice = f"{suggestion(node.name, known)} Name further columns in `history.context`."
                if node.name == "catalogue":
                    advice = "Name its file in `prompt.catalogue`."
                elif node.name == "examples":
                    advice = "Set `prompt.examples` to how many, such as `{nearest: 5}`."
                elif node.name == "labels":
                    advice = "Set `sample.label_list` to the most labels that it may hold."
                raise InputError(f'{self.name}:{node.lineno}: there is no variable "{node.name}". {advice}')
