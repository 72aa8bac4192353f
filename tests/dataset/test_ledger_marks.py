from dataclasses import replace
from datetime import date

from orchestrator.dataset.sampling.ledger_marks import Spare, group_mark, ledger_of, text_mark
from orchestrator.records.rows import Row

WORKED = Row("1", "10:15 pump leaks", "all", ("A",), group="North", date=date(2026, 5, 1))
HELD = Row("2", "fan rattles", "all", ("B",), group="South")
OTHER = Row("3", "belt slips", "all", ("C",), group="East", date=date(2026, 4, 30))


def test_a_spare_row_is_no_near_duplicate_of_a_drawn_one_and_in_no_held_out_group():
    spare = Spare(ledger_of([text_mark(WORKED), group_mark(WORKED)], [text_mark(HELD), group_mark(HELD)]))
    assert OTHER in spare
    assert replace(OTHER, group="North") in spare
    assert replace(OTHER, group=" south") not in spare
    assert replace(OTHER, text="23:59 Pump leaks") not in spare
