"""A finished run as a file, in any of its forms."""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from orchestrator.decision.findings import Findings

Form = Literal["html", "html-no-text", "markdown", "csv", "junit"]


def render(findings: "Findings", form: Form) -> str:
    """The whole file, to be written as UTF-8. The same findings always give the same text."""
    # Imported here, because the command reads `Form` at start-up and these bring in NumPy and Jinja2.
    from orchestrator.report import junit, markdown, page, spreadsheet
    from orchestrator.report.model import Report

    writers = {
        "html": page.write,
        "html-no-text": page.write,
        "markdown": markdown.write,
        "csv": spreadsheet.write,
        "junit": junit.write,
    }
    return writers[form](Report(findings, texts=form != "html-no-text"))
