"""The scorecard as one HTML file that needs nothing else and can ask for nothing."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from orchestrator.common.text import printable
from orchestrator.report.blocks import View
from orchestrator.report.contents import Slot, sections_in
from orchestrator.report.formats.page_data import data_blocks
from orchestrator.report.next_step import command_line
from orchestrator.report.phrases import OUTCOME_WORDS
from orchestrator.report.run_report import Report


def write(report: Report) -> str:
    """A page without texts has no rows to explore, and so no script."""
    explorable = report.texts and bool(report.findings.run.evaluated)
    style, script = _asset("scorecard.css"), _asset("scorecard.js") if explorable else ""
    scripts = f"; script-src {_hash(script)}" if script else ""
    pictured = any(file.thumbnail for row in report.findings.run.sample.rows for file in row.files or ())
    images = "; img-src data:" if explorable and pictured else ""
    return _template().render(
        headline=report.headline,
        standings=[(s, s.check and report.scores.view(s.name, s.check)) for s in report.leading_standings],
        decision=sections_in(report, Slot.PAGE),
        beside_rows=sections_in(report, Slot.PAGE_ROWS),
        appendix=sections_in(report, Slot.PAGE_APPENDIX),
        texts=report.texts,
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}{scripts}{images}",
        style=Markup(style),
        script=Markup(script),
        data={key: Markup(block) for key, block in data_blocks(report.findings).items()} if explorable else {},
    )


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals["outcome_words"] = OUTCOME_WORDS
    environment.filters |= {"link": _link, "command": command_line, "kind": lambda block: type(block).__name__}
    return environment.from_string(_asset("scorecard.html"))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text()


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _link(view: View) -> str:
    query = {"candidate": view.candidate, "metric": view.metric, "category": view.category, "show": view.show}
    return f"#rows?{urlencode({key: value for key, value in query.items() if value is not None})}"
