from typing import get_args

from orchestrator.records.caveats import Caveat, CaveatKind
from orchestrator.report.wording.caveat_wording import check_note


def test_each_kind_of_caveat_has_words_of_its_own():
    notes = {check_note(Caveat(kind, "match", 3, 0.2)) for kind in get_args(CaveatKind)}

    assert len(notes) == len(get_args(CaveatKind))
