"""Where every figure came from, in enough detail to find it again."""

from collections.abc import Iterator

from orchestrator.common.text import counted
from orchestrator.common.wording import listed, percent
from orchestrator.decision.findings import Findings
from orchestrator.report.blocks import Block, Cell, Notes, Section, Table, cells, details, section
from orchestrator.report.phrases import ABSENT, day, meaning, moment
from orchestrator.report.run_report import Report

_METHOD = (
    "Rows are drawn at random within each category. Every overall figure weights the categories by their share "
    "of traffic, so it can differ from a plain count of rows.",
    "A range beside a figure runs between its two one-sided 95% bounds. They are exact (Clopper-Pearson) for a rate "
    "in one category, and a padded beta approximation otherwise.",
    "Under the 'estimate' rule, every estimate must meet its bar. Under 'confidence' its bound must, after a "
    "correction for the number of candidates and checks; so a check can be undecided although the range shown clears.",
    "A refused, cut-off or unparsable answer is a miss. A row lost to the service stays in every denominator.",
)


def provenance_section(report: Report) -> Section:
    return section("provenance", "Method and provenance", *provenance_blocks(report.findings))


def provenance_blocks(findings: Findings) -> Iterator[Block]:
    yield Notes("Method", _METHOD)
    yield _text_table("The run", ("Item", "Value"), [cells(*fact) for fact in _facts(findings)], folded=False)
    yield _text_table("Candidates", ("Candidate", "Model and profile", "Hash of model and prompt"), _targets(findings))
    yield _text_table("Evidence", ("Candidate", "Source", "Measured", "Hash of the prompts"), _pieces(findings))
    yield _text_table("Jobs", ("Candidate", "Job", "Status", "ARN and output"), _jobs(findings))
    yield _text_table("The source of each metric", ("Metric", "Meaning", "Source"), _metrics(findings))
    yield _traffic(findings)


def sample_age(findings: Findings) -> str:
    run = findings.run
    age = max((run.manifest.at - run.sample.drawn_at).days, 0)
    before = counted(age, "day") if age else "less than a day"
    return f"The sample was drawn on {day(run.sample.drawn_at)}, {before} before this run."


def harness_place(findings: Findings) -> str:
    """Empty for a run without a harness."""
    manifest = findings.run.manifest
    places = list(
        dict.fromkeys(piece.place for piece in manifest.pieces if findings.run.config.source(piece.source).metered)
    )
    if places and not findings.run.config.models:
        return f"Calls were made on {listed(places)}."
    return f"The harness ran from {listed(places)}, to {manifest.region}." if places else ""


def _text_table(title: str, columns: tuple[str, ...], rows: list[tuple[Cell, ...]], *, folded: bool = True) -> Table:
    return Table(title=title, columns=columns, rows=tuple(rows), kind="text", folded=folded)


def _facts(findings: Findings) -> Iterator[tuple[str, str]]:
    run = findings.run
    manifest, census, settings = run.manifest, run.sample.census, run.config.settings
    aside = "".join(f"; {count:,} set aside ({reason})" for reason, count in census.set_aside.items())
    yield "Run", f"{manifest.run}, {moment(manifest.at)}, by bedrock-eval {manifest.version}"
    if manifest.account:
        yield "Account and Region", f"{manifest.account}{' (SANDBOX)' if manifest.sandbox else ''}, {manifest.region}"
    yield "History", f"{counted(census.read, 'row')} read, {census.usable:,} usable{aside}"
    yield "Sample", f"{sample_age(findings)} Allocation {settings.sample.allocation}, seed {settings.sample.seed}."
    for stratum in run.sample.strata:
        if stratum.pooled:
            yield f"Pooled as {stratum.category}", ", ".join(stratum.pooled)
    if place := harness_place(findings):
        yield "Calls", place
    if judge := run.config.judge:
        whose = f"{'the harness' if judge.answers == 'harness' else 'its job'}'s" if run.config.models else "the given"
        yield "Judge", f"{judge.model}, on {whose} answers"
    yield "Hash of the history", census.file_hash
    yield "Hash of the sample", manifest.sample_hash
    if manifest.signatures:
        yield "Hash of the criterion", manifest.signatures[-1].hash


def _targets(findings: Findings) -> list[tuple[Cell, ...]]:
    run = findings.run
    rows: list[tuple[Cell, ...]] = []
    for name, candidate in run.config.settings.candidates.items():
        target = run.targets.get(name)
        where = details(target.profile_arn, f"runs in {listed(list(target.destinations), most=20)}") if target else ()
        rows.append((Cell(name), Cell(candidate.label, where), Cell(run.manifest.variants.get(name, ABSENT))))
    return rows


def _pieces(findings: Findings) -> list[tuple[Cell, ...]]:
    manifest = findings.run.manifest
    return [
        (
            *cells(piece.candidate, findings.run.source_label(piece.source)),
            Cell(
                moment(piece.at),
                details(
                    f"reused from run {piece.run}" if piece.run != manifest.run else None,
                    f"from {piece.place}" if findings.run.config.source(piece.source).metered else None,
                    f"measured again: {listed(list(piece.changed))}" if piece.changed else None,
                ),
            ),
            Cell(piece.inputs.get("prompts", ABSENT)),
        )
        for piece in manifest.pieces
    ]


def _jobs(findings: Findings) -> list[tuple[Cell, ...]]:
    latest = {job.name: job for job in findings.run.jobs}
    return [
        (
            Cell(job.candidate),
            Cell(findings.run.source_label(job.kind), (job.name,)),
            Cell(job.status),
            Cell(job.arn or ABSENT, details(job.output_uri)),
        )
        for job in latest.values()
    ]


def _metrics(findings: Findings) -> list[tuple[Cell, ...]]:
    run = findings.run
    sources = {summary.metric: run.sources_label(summary.metric) for summary in findings.summaries}
    for result in findings.verdict.candidates.values():
        sources |= {
            check.metric: run.source_label(check.source) for check in result.checks if check.metric not in sources
        }
    for metric in run.config.answer_metrics:
        sources[metric.name] = f"computed from the {run.sources_label(metric.name)}'s answers"
    return [cells(metric, meaning(metric), source) for metric, source in sources.items()]


def _traffic(findings: Findings) -> Table:
    then, now = findings.run.sample.shares, findings.run.manifest.traffic_now
    rows = [cells(c, percent(float(then.get(c, 0)), 1), percent(now.get(c, 0), 1)) for c in {**then, **now} if now]
    return Table(
        title="Traffic shares since the draw", columns=("Category", "At the draw", "Now"), rows=tuple(rows), folded=True
    )
