"""Each form of report, read back as a user's tools would read it."""

import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from rich.console import Console

from orchestrator.report.formats.forms import render
from orchestrator.report.formats.terminal import print_scorecard
from orchestrator.report.wording.worded_findings import findings_of

HOSTILE = """</script><img src=x onerror="alert(1)"><!-- &amp; [bold red]a[/] [b](https://x.test) | `c` *d* :smile:"""


class Page(HTMLParser):
    """The tags of an HTML document, and the words that it shows without a script."""

    def __init__(self, source):
        super().__init__()
        self.tags, self._parts = [], []
        self.feed(source)
        self.words = squeezed("".join(self._parts))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._parts.append(" " if tag in ("td", "th") else "")

    def handle_data(self, data):
        if self.cdata_elem is None:
            self._parts.append(data)


def squeezed(text):
    return " ".join(text.split())


def from_markdown(source):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))


def printed(findings, show=print_scorecard, *, width=80, encoding="utf-8", colour=False, **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, newline="\n")
    console = Console(file=stream, width=width, force_terminal=colour, color_system="standard" if colour else None)
    show(findings, console, **options)
    stream.seek(0)
    return stream.read()


def documents(run):
    """The words of each form that a person reads."""
    findings = findings_of(run)
    return {
        "html": Page(render(findings, "html")).words,
        "html-no-text": Page(render(findings, "html-no-text")).words,
        "markdown": from_markdown(render(findings, "markdown")).words,
        "terminal": squeezed(printed(findings, width=200)),
        "full terminal": squeezed(printed(findings, width=400, full=True)),
    }


def lacking(run, *phrases, forms=None):
    """Each form, with the phrase that it fails to show."""
    shown = documents(run)
    return [(form, phrase) for form in forms or shown for phrase in phrases if phrase not in shown[form]]


def sheet(run):
    return list(csv.DictReader(io.StringIO(render(findings_of(run), "csv"))))


def junit(run):
    return ElementTree.fromstring(render(findings_of(run), "junit"))
