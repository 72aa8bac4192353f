"""The business case."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from orchestrator.common.wording import listed, money, percent
from orchestrator.decision.findings import Findings
from orchestrator.metrics import figures
from orchestrator.metrics.metric_table import metric_named
from orchestrator.records.evidence import BASELINE
from orchestrator.records.readings import Reading, Step, Value
from orchestrator.records.results.comparisons import Difference
from orchestrator.report.blocks import Cell, Section, Table, cells, details, section
from orchestrator.report.phrases import ABSENT
from orchestrator.report.run_report import Report


def money_section(report: Report) -> Section:
    return section("money", "Money", money_table(report.findings), *money_steps(report.findings))


def money_table(findings: Findings) -> Table:
    values = _leading_values(findings)
    columns = [_money_column(value) for value in values.values()]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = tuple((Cell(label), *(column.get(label, Cell(ABSENT)) for column in columns)) for label in labels)
    return Table(title="", columns=("Figure", *values), rows=rows, note=" ".join(_terms(findings, values)))


def as_valued(findings: Findings, difference: Difference) -> Difference:
    """A lift over the baseline has one pair of bounds: the money's, which stops where no miss is left to avoid."""
    value = findings.verdict.candidates[difference.candidate].value
    for worth in (value.from_match, value.from_missing) if value and difference.other == BASELINE else ():
        if worth and (worth.metric, worth.lift.rows) == (difference.metric, difference.rows):
            if metric_named(worth.metric).higher_is_better:
                return replace(difference, upper=worth.lift.upper)
            return replace(difference, lower=worth.lift.upper and -worth.lift.upper)
    return difference


def _terms(findings: Findings, values: dict[str, Value]) -> Iterator[str]:
    if not values or (stated := findings.run.config.settings.value) is None:
        return
    cost = money(stated.cost_per_miss, stated.currency)
    yield f"A miss is a case that goes wrong because its answer was wrong. Each is stated to cost {cost}."
    yield "The baseline is how well the work is done today, and the lift is the gain over it."
    if any(value.from_missing for value in values.values()):
        yield "The value is worked out from all wrong answers, and again from those that lack an item."
    if findings.run.in_waves:
        rows = listed([f"{value.from_match.lift.rows:,} for {name}" for name, value in values.items()])
        yield f"These figures are from the rows that the verdict needed: {rows}."
    yield "Ranges here are plain 95% bounds."


def money_lines(findings: Findings) -> Iterator[str]:
    """The same in a sentence or two."""
    if values := _leading_values(findings):
        annual = {name: _annual(_deciding(value), value.currency) for name, value in values.items()}
        each = "; ".join(f"{name} {cell.text} ({', '.join(cell.details)})" for name, cell in annual.items())
        first = next(iter(values.values()))
        break_even = first.from_match.break_even
        yield f"Value a year: {each}." + ("" if break_even is None else f" Break-even match: {percent(break_even)}.")
        yield f"Untested: {first.assumption}"


def money_steps(findings: Findings) -> Iterator[Table]:
    """The conversion line by line. The leading candidate's comes first, and only its lower value starts open."""
    values, verdict = values_of(findings), findings.verdict
    leading = verdict.accepted or verdict.recommended or next(iter(values), None)
    for name, value in sorted(values.items(), key=lambda item: item[0] != leading):
        worths = [worth for worth in (value.from_match, value.from_missing) if worth]
        lower = min(worths, key=lambda worth: worth.annual.estimate or 0)
        for worth in worths:
            shown = name == leading and worth is lower
            yield steps_table(f"{name}: from {worth.metric} to money", worth.steps, folded=not shown)


def steps_table(title: str, steps: Iterable[Step], *, folded: bool) -> Table:
    rows = tuple(cells(step.label, step.working, step.result) for step in steps)
    return Table(title=title, columns=("Step", "Working", "Result"), rows=rows, kind="steps", folded=folded)


def values_of(findings: Findings) -> dict[str, Value]:
    return {name: result.value for name, result in findings.verdict.candidates.items() if result.value}


def _leading_values(findings: Findings) -> dict[str, Value]:
    values = values_of(findings)
    return {name: values[name] for name in findings.leaders if name in values}


def _money_column(value: Value) -> dict[str, Cell]:
    worth, currency, annual = value.from_match, value.currency, _deciding(value)
    lift = Cell(
        figures.estimate("match", worth.lift, change=True),
        details(figures.interval("match", worth.lift, change=True), f"over {percent(worth.baseline)}"),
    )
    column = {"Lift over the baseline": lift}
    column["Value a year, the lower of two" if value.from_missing else "Value a year"] = _annual(annual, currency)
    if value.investment and annual.estimate is not None:
        left, more = annual.estimate - value.investment, " or more" if annual.unscored else ""
        column[f"Less the {money(value.investment, currency)} investment"] = Cell(money(left, currency) + more)
    if worth.break_even is not None:
        column["Break-even match"] = Cell(percent(worth.break_even))
    if value.from_missing:
        both = (figures.estimate("annual_value", w.annual, currency=currency) for w in (worth, value.from_missing))
        column["From match / from missing"] = Cell(" / ".join(both))
    return column


def _deciding(value: Value) -> Reading:
    return value.annual or value.from_match.annual


def _annual(annual: Reading, currency: str) -> Cell:
    bounds = figures.interval("annual_value", annual, currency=currency)
    return Cell(figures.estimate("annual_value", annual, currency=currency), details(bounds))
