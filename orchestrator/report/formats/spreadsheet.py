"""The evidence as CSV: a line for each row, candidate and source, so each score is beside its own answer."""

import csv
import io
from collections.abc import Iterator

from orchestrator.common.text import as_cell, printable
from orchestrator.decision.measurements import Measurements
from orchestrator.decision.ranking import is_crowded
from orchestrator.economics.tokens import total_input
from orchestrator.records.evidence import Evidence
from orchestrator.report.run_report import Report
from orchestrator.report.wording.price_wording import list_price_note, rates_origin
from orchestrator.scoring.scored_run import Run
from orchestrator.stats.periods import periods_of

Line = dict[str, str | float | None]

_DESCRIPTION = ("run", "sandbox", "row", "category", "weight", "text", "truth", "candidate", "source")
_ANSWER = ("answer", "items", "problem")
_METERED = ("latency_seconds", "first_token_seconds", "input_tokens", "output_tokens", "cost_usd")


def write(report: Report) -> str:
    run = report.findings.run
    evidence = [found for found in run.evidence if found.candidate not in run.failures]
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
    sheet = io.StringIO()
    # Quoted throughout, so that no guess at the separator can split a text into a cell that is a formula.
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    for found in evidence:
        shared = _about_candidate(report, found.candidate)
        lines = (line | shared for line in _lines(run, found))
        writer.writerows([_inert(line.get(column)) for column in columns] for line in lines)
    return sheet.getvalue()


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
    sample, separator = run.sample, run.config.settings.history.list_separator or ";"
    metered = _metered(run, evidence.candidate) if evidence is run.metered(evidence.candidate) else {}
    coverage, periods = sample.census.coverage, periods_of(sample.rows)
    for row in sample.rows:
        if evidence.scope is not None and row.id not in evidence.scope:
            continue
        line: Line = {
            "run": run.manifest.run,
            "sandbox": "SANDBOX" if run.manifest.sandbox else "",
            "row": row.id,
            "category": row.category,
            "weight": float(sample.shares[row.category]) / len(sample.by_category[row.category]),
            "text": row.text,
            "truth": separator.join(row.truth),
            "candidate": evidence.candidate,
            "source": evidence.source,
            "history_covered": coverage,
        }
        if row.date:
            line |= {"date": str(row.date), "period": next(str(p) for p in periods if p.first <= row.date)}
        if answer := evidence.answers.get(row.id):
            line |= {"answer": answer.text, "items": separator.join(answer.items), "problem": answer.problem}
        for metric, scores in evidence.scores.items():
            if score := scores.get(row.id):
                line |= {metric: score.value, f"{metric} note": score.note}
        yield line | metered.get(row.id, {})


def _metered(run: Run, candidate: str) -> dict[str, Line]:
    if not run.attempts.get(candidate):
        return {}
    meter, lines = Measurements(run, candidate).meter, {}
    for row, attempt in meter.answered.items():
        usage = meter.usage.get(row)
        counted = (total_input(usage), usage.output, meter.cost(usage)) if usage else (None, None, None)
        line: Line = dict(zip(_METERED, (attempt.elapsed, attempt.first_token, *counted), strict=True))
        lines[row] = line
    return lines


def _inert(value: str | float | None) -> str | float | None:
    return as_cell(printable(value)) if isinstance(value, str) else value
