"""A finished run as a file, in any of its forms."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

from orchestrator.records.errors import InputError, suggestion

if TYPE_CHECKING:
    from orchestrator.decision.findings import Findings

Form = Literal["html", "html-no-text", "markdown", "csv", "junit"]

_WRITERS: dict[Form, str] = {
    "html": "page",
    "html-no-text": "page",
    "markdown": "markdown",
    "csv": "spreadsheet",
    "junit": "junit",
}


def render(findings: "Findings", form: Form) -> str:
    """The whole file, to be written as UTF-8. The same findings always give the same text."""
    # Imported here, because the command reads `Form` at start-up and these bring in NumPy and Jinja2.
    from orchestrator.report.model import Report

    if form not in _WRITERS:
        raise InputError(f'There is no form "{form}". {suggestion(form, _WRITERS)}')
    writer = import_module(f"orchestrator.report.{_WRITERS[form]}")
    text: str = writer.write(Report(findings, texts=form != "html-no-text"))
    return text
