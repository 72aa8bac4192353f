"""`init --history`: a configuration, templates and a judge fitted to one file, with each guess marked CHECK."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path

import msgspec
from jinja2 import Environment, StrictUndefined
lazy import boto3

from orchestrator.aws.failures import translated
from orchestrator.common.errors import InputError
from orchestrator.common.text import canonical, counted
from orchestrator.config.keys.history_keys import TableSettings
from orchestrator.config.keys.value_types import Region
from orchestrator.dataset.history.cells import CellError
from orchestrator.scaffold.column_guesses import NO_CATEGORY, Survey, survey
from orchestrator.scaffold.starter import CONFIG, write_project

SAMPLE_ROWS = 320
LEAST_TEXTS = 10
LEAST_FOR_A_HOLDOUT = 100
LEAST_CATEGORY_ROWS = 10
"""A category that can expect fewer sampled rows than this is pooled."""

MAX_LABELS = 300
LABELS = "datasets/labels.jsonl"
POOL = "pooled"
FALLBACK_REGION = "us-east-1"

# By how a Region's name starts: the geography that serves it Claude, and the one that serves it Nova.
_GEOGRAPHIES = {
    "ap-southeast-2": ("au.", ""),
    "ap-southeast-4": ("au.", "apac."),
    "ap-northeast-1": ("jp.", "apac."),
    "ap-": ("global.", "apac."),
    "eu-": ("eu.", "eu."),
    "us-gov-": ("us-gov.", ""),
    "us-": ("us.", "us."),
    "": ("global.", ""),
}

_SYSTEM = """\
{{# CHECK: say in your own words what the text is, and how an expert would decide. -#}}
Read the text and choose {task}.

{lead}:
{{% for entry in catalogue -%}}
- {{{{ entry.label }}}}
{{% endfor %}}
Reply with JSON alone, in the form {form}.
"""


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """`guesses` says in words what was decided for the user."""

    paths: list[Path]
    guesses: list[str]


def write_fitted(
    folder: Path,
    history: Path,
    *,
    columns: Mapping[str, str] | None = None,
    region: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Fitted:
    """The history stays where it is. `columns` has, by role, any that are not to be guessed."""
    columns, root = columns or {}, folder.resolve()
    try:
        msgspec.convert(region := region or _usual_region(), Region)
    except msgspec.ValidationError:
        raise InputError(f'"{region}" is not a Region. Give one such as --region ap-southeast-2.') from None
    try:
        found = survey(Path(), TableSettings(path=str(history), encoding=encoding, sheet=sheet), columns)
    except CellError as error:
        raise InputError(f"{history.name}: {error} Or name another column with --truth.") from None
    if found.texts < LEAST_TEXTS or not found.labels:
        raise InputError(
            f'{history.name} has {counted(found.texts, "different text")} with a truth in "'
            f'{found.history.columns.truth}", and an evaluation needs at least {LEAST_TEXTS}. Export more history, '
            "or name the columns with --text and --truth."
        )
    # Rows with one text stay on one side of the draw, so the two sides leave some texts to spare.
    holdout = min(SAMPLE_ROWS, found.texts * 2 // 5) if found.texts >= LEAST_FOR_A_HOLDOUT else 0
    size = holdout or found.texts
    pooled = _rare(found, size, sides=2 if holdout else 1)
    place = history.parent.resolve() / history.name
    inside = place.is_relative_to(root)
    path = (place.relative_to(root) if inside else place).as_posix()
    claude, nova = next(prefixes for start, prefixes in _GEOGRAPHIES.items() if region.startswith(start))
    config = _environment().from_string(files(__package__).joinpath("from_history.yaml.j2").read_text())
    text = config.render(
        name=re.sub(r"[^a-z0-9]+", "-", history.stem.lower())[:20].strip("-") or "evaluation",
        region=region,
        path=path,
        found=found,
        history=found.history,
        given=columns,
        otherwise=NO_CATEGORY if NO_CATEGORY in found.traffic else None,
        size=size,
        holdout=holdout,
        pool=POOL,
        pooled=pooled,
        labels=LABELS,
        claude=claude,
        nova=nova,
    )
    judge = f"# CHECK: keep the judge the same from run to run.\nmodel: {nova}amazon.nova-pro-v1:0\n"
    contents = {
        CONFIG: text + "\n",
        "templates/system.j2": _system(found),
        "templates/user.j2": "{{ text }}\n",
        "judge_configs/judge.yaml": f"{judge}metrics: [Builtin.Correctness]\n",
        LABELS: "".join(json.dumps({"label": label}) + "\n" for label in sorted(list(found.labels)[:MAX_LABELS])),
    }
    private = [f"/{LABELS}", *["/" + re.sub(r"([\\*?\[\] ])", r"\\\1", path)] * inside]
    paths = write_project(folder, {name: content.encode() for name, content in contents.items()}, private=private)
    guesses = [*_guesses(found, pooled, columns), f"The Region is {region}."]
    if not inside:
        guesses.append(f"{history.name} is outside this folder and was not copied. Keep it out of git where it is.")
    return Fitted(paths=paths, guesses=guesses)


def _usual_region() -> str:
    with translated("Reading the AWS settings"):
        return os.environ.get("AWS_REGION") or boto3.Session().region_name or FALLBACK_REGION


def _rare(found: Survey, size: int, *, sides: int) -> list[str]:
    """The categories too rare to judge alone, and the next rarest too, until together they are not."""
    expected = {
        name: min(size * rows / found.rows, found.labelled[name] / sides) for name, rows in found.traffic.items()
    }
    pooled: list[str] = []
    for name in sorted(expected, key=expected.__getitem__):
        if expected[name] < LEAST_CATEGORY_ROWS or (
            pooled and sum(map(expected.__getitem__, pooled)) < LEAST_CATEGORY_ROWS
        ):
            pooled.append(name)
    return sorted(pooled, key=canonical) if len(pooled) > 1 else []


def _system(found: Survey) -> str:
    listed = bool(found.history.list_separator)
    return _SYSTEM.format(
        task="every label that applies to it, and no other" if listed else "the one label that fits it best",
        lead="Use only these labels" if len(found.labels) <= MAX_LABELS else "The commonest labels are",
        form='{"answer": ["label", "label"]}' if listed else '{"answer": "label"}',
    )


def _guesses(found: Survey, pooled: list[str], given: Mapping[str, str]) -> list[str]:
    history = found.history
    roles = {role: name for role, name in asdict(history.columns).items() if name and role not in given}
    lines = ["Columns: " + ", ".join(f'{role} is "{name}"' for role, name in roles.items()) + "."] * bool(roles)
    kind = f'a list, split on "{history.list_separator}"' if history.list_separator else "one label"
    shown = f" The prompt lists the commonest {MAX_LABELS}." * (len(found.labels) > MAX_LABELS)
    lines.append(f"The truth is {kind}, from {counted(len(found.labels), 'label')}.{shown}")
    if found.unlabelled:
        lines.append(f"{found.unlabelled:,} of {counted(found.rows, 'row')} lack a truth or a text, and are left out.")
    if pooled:
        lines.append(f"{len(pooled):,} of {len(found.traffic):,} categories are too rare to judge, and are pooled.")
    return [*lines, "The models and the criterion's bars are only a start."]


def _environment() -> Environment:
    """JSON is YAML, so `quoted` keeps any heading or category a plain text, on one line."""

    def quoted(value: object) -> str:
        text = json.dumps(value, ensure_ascii=False)
        return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)

    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["quoted"] = quoted
    return environment
