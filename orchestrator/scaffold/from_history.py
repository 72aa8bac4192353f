"""`init --history`: a configuration, templates and a judge fitted to one file, with each guess marked CHECK."""

import json
import re
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from orchestrator.common.git_ignore import ignore_pattern
from orchestrator.common.text import counted
from orchestrator.config.keys.criterion_keys import REVIEW_ROWS
from orchestrator.dataset.history.slips import aliases_table
from orchestrator.scaffold.model_choice import ModelChoice
from orchestrator.scaffold.project_files import CONFIG, write_project
from orchestrator.scaffold.questions import InitOptions
from orchestrator.scaffold.sample_sizes import BAR, FLOOR, POOL, SEED, sample_sizes
from orchestrator.scaffold.survey import ALIASES, NO_CATEGORY, Survey

MAX_LABELS = 300
NEAREST_LABELS = 50

_SYSTEM = """\
{{# CHECK: say in your own words what the text is, and how an expert would decide. -#}}
Read the text and choose {task}.

{listing}Reply with JSON alone, in the form {form}.
"""

_FREE_TEXT_SYSTEM = """\
{# CHECK: say in your own words what the text is, and what a good reply to it does. -#}
Read the text and reply to it as an expert would. Give the reply alone.
"""

_TEXT_OR_FILES = '{{ text or "See what is attached." }}'

_LISTING = """\
Use only these labels:
{% for label in labels -%}
- {{ label }}
{% endfor %}
"""

_WITH_EXCERPT = """\
The likeliest labels for this text are:
{% for entry in catalogue -%}
- {{ entry.label }}
{% endfor %}
The text:
{{ text }}
"""


@dataclass(frozen=True, kw_only=True)
class Written:
    """The files that `init` wrote, and in words what it decided for the user."""

    config: Path
    paths: list[Path]
    guesses: list[str]


def write_fitted(folder: Path, found: Survey, models: ModelChoice, options: InitOptions, *, replace: bool) -> Written:
    """The history stays where it is."""
    history, root = Path(found.history.path), folder.resolve()
    sizes = sample_sizes(found, candidates=len(models.candidates))
    path = _as_named(history.parent.resolve() / history.name, root)
    inside = not Path(path).is_absolute()
    config = _environment().from_string(files(__package__).joinpath("from_history.yaml.j2").read_text())
    text = config.render(
        name=re.sub(r"[^a-z0-9]+", "-", history.stem.lower())[:20].strip("-") or "evaluation",
        path=path,
        files_folder=found.history.files_folder and _as_named(Path(found.history.files_folder).resolve(), root),
        found=found,
        history=found.history,
        given=options.columns,
        otherwise=NO_CATEGORY if NO_CATEGORY in found.traffic else None,
        size=sizes.size,
        holdout=sizes.holdout,
        seed=SEED,
        bar=BAR,
        floor=FLOOR,
        pool=POOL,
        pooled=sizes.pooled,
        most_labels=MAX_LABELS,
        nearest_labels=NEAREST_LABELS if found.labels > MAX_LABELS else None,
        models=models,
    )
    contents = {CONFIG: text + "\n", "templates/user.j2": "{{ text }}\n"}
    if not found.whole_prompts:
        if found.labels > MAX_LABELS:
            contents["templates/user.j2"] = _WITH_EXCERPT
        contents["templates/system.j2"] = _system(found)
    if found.history.columns.images or found.history.columns.documents:
        contents["templates/user.j2"] = contents["templates/user.j2"].replace("{{ text }}", _TEXT_OR_FILES)
    if context := found.history.context:
        lines = "".join(f"{name}: {{{{ {name} }}}}\n" for name in context)
        contents["templates/user.j2"] = f"{lines}\n{contents['templates/user.j2']}"
    if found.aliases:
        contents[ALIASES] = aliases_table(found.aliases)
    if models.judge:
        own = "answers: harness\n" if found.history.free_text else ""
        contents["judge_configs/judge.yaml"] = (
            f"# CHECK: keep one judge from run to run.\nmodel: {models.judge}\nmetrics: [Builtin.Correctness]\n{own}"
        )
    encoded = {name: content.encode() for name, content in contents.items()}
    paths = write_project(folder, encoded, ignored=[ignore_pattern(path)] if inside else [], replace=replace)
    guesses = [
        *_guesses(found, sizes.pooled, options),
        *sizes.notes,
        *models.notes,
        "The criterion's bars are only a start: set your own before you sign.",
    ]
    if not inside:
        guesses.append(f"{history.name} is outside this folder and was not copied. Keep it out of git where it is.")
    return Written(config=folder / CONFIG, paths=paths, guesses=guesses)


def _as_named(place: Path, root: Path) -> str:
    return (place.relative_to(root) if place.is_relative_to(root) else place).as_posix()


def _system(found: Survey) -> str:
    if found.history.free_text:
        return _FREE_TEXT_SYSTEM
    task, form = "the one label that fits it best", '{"answer": "label"}'
    if found.history.list_separator:
        task, form = "every label that applies to it, and no other", '{"answer": ["label", "label"]}'
    if found.history.blank_truth == "empty_list":
        form += '. If none applies, reply {"answer": []}'
    return _SYSTEM.format(task=task, listing=_LISTING if found.labels <= MAX_LABELS else "", form=form)


def _guesses(found: Survey, pooled: list[str], options: InitOptions) -> list[str]:
    history, lines = found.history, []
    if found.whole_prompts:
        lines.append("This is a Bedrock prompt dataset. Each prompt is sent as it is.")
    if roles := {role: name for role, name in asdict(history.columns).items() if name and role not in options.columns}:
        lines.append("Columns: " + ", ".join(f'{role} is "{name}"' for role, name in roles.items()) + ".")
    if history.combine_rows:
        lines.append(f'Rows that share a "{history.columns.id}" are one case: {counted(found.cases, "case")} in all.')
    kind = f"a list, split on {json.dumps(history.list_separator)}" if history.list_separator else "one label"
    if history.free_text:
        truth = "The truth is free text" if history.columns.truth else "There is no truth"
        lines.append(f"{truth}, so a final GO needs people's marks on about {REVIEW_ROWS} answers.")
        lines.append("Chances of a GO are for marks on every row. Fewer settle less: see `review_rows`.")
    else:
        lines.append(f"The truth is {kind}, from {counted(found.labels, 'label')}.")
    if not (found.whole_prompts or history.free_text):
        listed = "the labels" if found.labels <= MAX_LABELS else f"the {NEAREST_LABELS} likeliest labels for its text"
        lines.append(f"A prompt lists {listed}, taken at each draw from rows outside the hold-out.")
    if found.aliases:
        lines.append(f"{ALIASES} joins {counted(len(found.aliases), 'label')} to the spelling that is commonest.")
    if found.blanks:
        lines.append(f"{found.blanks:,} of {counted(found.cases, 'case')} lack a truth, and are left out.")
    if pooled:
        lines.append(f"{len(pooled):,} of {len(found.traffic):,} categories are too rare to judge, and are pooled.")
    return lines


def _environment() -> Environment:
    """JSON is YAML, so `quoted` keeps any heading or category a plain text, on one line."""

    def quoted(value: object) -> str:
        text = json.dumps(value, ensure_ascii=False)
        return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)

    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["quoted"] = quoted
    return environment
