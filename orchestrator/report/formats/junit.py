"""The checks as JUnit XML: a suite for each candidate and a case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from orchestrator.decision.ranking import is_crowded
from orchestrator.metrics.figures import estimate
from orchestrator.report.blocks import details
from orchestrator.report.headline import Standing, qualified
from orchestrator.report.phrases import decided_range, gap, is_moot, one_line
from orchestrator.report.run_report import Report
from orchestrator.report.sections.leaderboard import leaderboard_facts
from orchestrator.report.sections.period_scores import period_metrics, period_readings
from orchestrator.report.sections.reach import floored_percent
from orchestrator.report.wording.check_wording import check_name, check_sentence, currency_of
from orchestrator.report.wording.finality_wording import not_final_sentence

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def write(report: Report) -> str:
    headline = report.headline
    name = f"{'SANDBOX ' if headline.sandbox else ''}{headline.name}"
    root = Element("testsuites", name=one_line(f"{name}: {headline.summary}"))
    for standing in headline.standings:
        suite = _add(root, "testsuite", name=f"{name}.{standing.name}")
        facts = {
            "run": report.findings.verdict.run,
            "run verdict": headline.summary,
            "verdict": qualified(standing.verdict, standing.qualifiers),
            **(leaderboard_facts(report, standing) if is_crowded(report.findings.verdict) else {}),
            "history covered": floored_percent(report.findings.run.sample.census.coverage),
            **{flag.label: flag.text for flag in headline.flags},
            **{
                f"{metric}, {period}": estimate(metric, reading)
                for metric in period_metrics(report)
                for period, reading in period_readings(report, standing.name, metric).items()
            },
        }
        properties = _add(suite, "properties")
        for key, value in facts.items():
            _add(properties, "property", name=key, value=value)
        _add_cases(suite, report, standing)
    for element in (root, *root):
        element.attrib |= {total: str(len(list(element.iter(tag)))) for total, tag in _TOTALS.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_cases(suite: Element, report: Report, standing: Standing) -> None:
    """An open check is a failure too: a CI server shows a skipped case as harmless."""
    result = report.findings.verdict.candidates[standing.name]
    currency = currency_of(report.findings.run.config.settings)
    classname = suite.attrib["name"]
    if not result.checks:
        case = _add(suite, "testcase", classname=classname, name="verdict")
        _add(case, "error" if result.verdict == "NOT-EVALUATED" else "skipped", message=standing.reason)
    if result.upheld or result.not_final:
        why = not_final_sentence(result.not_final) if result.not_final else standing.reason
        case = _add(suite, "testcase", classname=classname, name="final GO")
        _add(case, "failure", type="open" if result.not_final else "fail", message=why)
    for check in result.checks:
        case = _add(suite, "testcase", classname=classname, name=check_name(check))
        sentence = check_sentence(check, currency=currency)
        if is_moot(result, check):
            _add(case, "skipped", message="The candidate had stopped before this was settled.")
        elif check.outcome != "pass":
            _add(case, "failure", type=check.outcome, message=sentence)
        bounds = decided_range(check, currency)
        confidence = f"{check.confidence_outcome} under the confidence rule"
        facts = details(sentence, gap(check, currency), bounds and f"bounds {bounds}", confidence)
        _add(case, "system-out").text = one_line("; ".join(facts))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, tag, {key: one_line(value) for key, value in attributes.items()})
