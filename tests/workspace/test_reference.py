"""What a run keeps of the one that it is compared with."""

from dataclasses import replace

from orchestrator.workspace.reference import as_reference
from tests.report.runs import sized_run


def test_a_reference_keeps_the_bounds_of_grouped_rows_but_not_the_groups_names():
    run = sized_run(200)
    rows = tuple(replace(row, group=f"SECRET {place // 25}") for place, row in enumerate(run.sample.rows))
    grouped = replace(run, sample=replace(run.sample, rows=rows))

    alone, whole, kept = (r.series("cheaper", "match").mean_bounds(0.05) for r in (run, grouped, as_reference(grouped)))
    assert kept == whole
    assert kept != alone
    assert "SECRET" not in repr(as_reference(grouped).sample.rows)
