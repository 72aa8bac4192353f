"""A finished run as a file, in any of its forms."""

from collections.abc import Iterable
from typing import Literal, assert_never, get_args

from orchestrator.common.errors import InputError, suggestion
lazy from orchestrator.decision.findings import Findings
lazy from orchestrator.report.formats import junit, markdown, page, spreadsheet
lazy from orchestrator.report.run_report import Report

Form = Literal["html", "html-no-text", "markdown", "csv", "junit"]


def render(findings: Findings, form: Form) -> str:
    """The whole file, to be written as UTF-8. The same findings always give the same text."""
    return "".join(render_parts(findings, form))


def render_parts(findings: Findings, form: Form) -> Iterable[str]:
    """The same text, in parts that need not all be held at once."""
    if form not in get_args(Form):
        raise InputError(f'There is no form "{form}". {suggestion(form, get_args(Form))}')
    report = Report(findings, texts=form != "html-no-text")
    match form:
        case "html" | "html-no-text":
            return [page.write(report)]
        case "markdown":
            return [markdown.write(report)]
        case "csv":
            return spreadsheet.parts(report)
        case "junit":
            return [junit.write(report)]
    assert_never(form)
