"""The one table of sections."""

import pytest

from orchestrator.report import contents
from orchestrator.report.blocks import Notes, section
from orchestrator.report.contents import Slot
from tests.report.reading import documents
from tests.report.runs import make_run


def weather(report):
    return section("weather", "Weather", Notes("", (f"It rained on {report.findings.verdict.run}.",)))


@pytest.mark.parametrize(
    ("slots", "forms"),
    [
        (Slot.DECISION | Slot.TERMINAL, {"html", "html-no-text", "markdown", "terminal", "full terminal"}),
        (Slot.APPENDIX, {"html", "html-no-text", "full terminal"}),
        (Slot.PAGE_ROWS, {"html"}),
    ],
)
def test_one_line_puts_a_new_section_in_the_forms_that_it_names(monkeypatch, slots, forms):
    monkeypatch.setattr(contents, "CONTENTS", [*contents.CONTENTS, (weather, slots)])
    shown = documents(make_run(categories={"all": (1, 4)}, right={"only": (4,)}))
    assert {form for form, words in shown.items() if "It rained on run-2." in words} == forms
