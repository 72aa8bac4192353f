"""The evidence as CSV: a line for each row, candidate and source, so each score is beside its own answer."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import batched

from orchestrator.common.text import as_cell, printable
from orchestrator.decision.ranking import is_crowded
from orchestrator.records.evidence import Evidence
from orchestrator.report.results.flat_rows import evidence_rows, usable_evidence
from orchestrator.report.run_report import Report
from orchestrator.report.wording.price_wording import list_price_note, rates_origin
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.periods import periods_of

Line = dict[str, str | float | None]

_DESCRIPTION = ("run", "sandbox", "row", "category", "weight", "text", "truth", "candidate", "source")
_ANSWER = ("answer", "items", "problem")
_METERED = ("latency_seconds", "first_token_seconds", "input_tokens", "output_tokens", "cost_usd")
_AS_THEY_ARE = ("row", "category", "weight", "text", "candidate", "source", "answer", "problem", *_METERED)
_LINES_A_PART = 200


def parts(report: Report) -> Iterator[str]:
    """A few lines at a time, since the whole repeats each row's text for every candidate and source."""
    run = report.findings.run
    evidence = usable_evidence(run)
    metrics = dict.fromkeys(metric for found in evidence for metric in found.scores)
    noted = {m for found in evidence for m, scores in found.scores.items() if any(s.note for s in scores.values())}
    notes = [f"{metric} note" for metric in metrics if metric in noted]
    columns = [*_DESCRIPTION, *_ANSWER, *metrics, *notes, *(_METERED if run.attempts else ()), "history_covered"]
    if any(row.date for row in run.sample.rows):
        columns += ["date", "period"]
    if is_crowded(report.findings.verdict):
        columns += ["candidate_rank", "candidate_verdict"]
    if list_price_note(run.config) and run.attempts:
        columns.append("cost_basis")
    history = run.config.settings.history
    meaningless = {"items": history.free_text, "truth": not history.columns.truth}
    columns = [column for column in columns if not meaningless.get(column)]
    yield _written([columns])
    for found in evidence:
        shared = _about_candidate(report, found.candidate)
        for lines in batched(_lines(run, found), _LINES_A_PART, strict=False):
            yield _written(map((line | shared).get, columns) for line in lines)


def _about_candidate(report: Report, name: str) -> Line:
    findings = report.findings
    if name not in findings.ranking:
        return {}
    rates = findings.run.config.settings.candidates[name].usd_per_million
    return {
        "candidate_rank": findings.ranking.index(name) + 1,
        "candidate_verdict": findings.verdict.candidates[name].verdict,
        "cost_basis": rates_origin(rates) if rates else None,
    }


def _lines(run: Run, evidence: Evidence) -> Iterator[Line]:
    separator, periods = run.config.settings.history.list_separator or ";", periods_of(run.sample.rows)
    shared: Line = {
        "run": run.manifest.run,
        "sandbox": "SANDBOX" if run.manifest.sandbox else "",
        "history_covered": run.sample.census.coverage,
    }
    for row in evidence_rows(run, evidence):
        line: Line = {**shared, **row.scores, **row.notes, **{column: getattr(row, column) for column in _AS_THEY_ARE}}
        line |= {"truth": separator.join(row.truth), "items": None if row.items is None else separator.join(row.items)}
        if row.date:
            line |= {"date": str(row.date), "period": next(str(p) for p in periods if p.first <= row.date)}
        yield line


def _written(lines: Iterable[Iterable[str | float | None]]) -> str:
    sheet = io.StringIO()
    # Quoted throughout, so that no guess at the separator can split a text into a cell that is a formula.
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
    return sheet.getvalue()


@lru_cache(maxsize=1024)
def _inert(text: str) -> str:
    """Most cells repeat from line to line."""
    return as_cell(printable(text))
