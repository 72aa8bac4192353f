"""The figures beside a verdict."""

from dataclasses import replace

from orchestrator.decision.findings import facts_of
from tests.report.runs import make_run


def test_rows_with_a_truth_are_summed_up_among_those_that_were_asked():
    run = make_run(categories={"all": (1, 8)}, right={"only": (8,)})
    empty, *others = run.sample.rows
    asked = frozenset(row.id for row in run.sample.rows[:4])
    run = replace(
        run,
        sample=replace(run.sample, rows=(replace(empty, truth=()), *others)),
        evidence=tuple(replace(found, scope=asked) for found in run.evidence),
    )

    assert {summary.rows for summary in facts_of(run).summaries if summary.non_empty} == {3}
