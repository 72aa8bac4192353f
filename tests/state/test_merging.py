"""Records that changed in two places lose nothing."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.records.looks import Look, LookFile
from orchestrator.records.rows import Ledger
from orchestrator.state import merging
from tests.project import history
from tests.state.runners import STATE, sign, stored


def test_a_signature_from_git_and_a_look_from_the_bucket_are_both_kept(first, s3, elsewhere):
    first.configure(sample={"size": 20, "holdout": 20, "seed": 1})
    first.rows(history(written=40, phone=20))
    sign(first)
    second = elsewhere()
    assert second.run("--holdout").json["first_look"] is True
    first.configure(aws__state="local")
    sign(first, by="Finance lead")
    third = elsewhere("third")
    shutil.copytree(first.root / "signatures", third.root / "signatures")
    third.configure(aws__state="s3")

    assert third.run("--holdout").json["first_look"] is False

    signers = [signature["by"] for signature in stored(s3, f"{STATE}signatures/signature.json")["signatures"]]
    assert signers == ["Service manager", "Finance lead"]
    assert len(stored(s3, f"{STATE}signatures/looks.json")["looks"]) == 2


def test_an_old_checkout_brings_back_neither_its_signature_nor_its_rows(first, s3, tmp_path):
    first.rows(history(written=40, phone=20))
    sign(first)
    old = shutil.copytree(first.root, tmp_path / "old")
    first.configure(sample__seed=2)
    assert first.cli("sample", "--redraw").code == 0
    sign(first, by="Finance lead")
    signed = first.cli("sample", "--json").json["hash"]
    for folder in ("signatures", "samples"):
        shutil.copytree(old / folder, first.root / folder, dirs_exist_ok=True)

    now = first.cli("sample", "--json").json

    assert now["hash"] == signed
    assert now["signed"] is True
    assert stored(s3, f"{STATE}signatures/signature.json")["signatures"][-1]["by"] == "Finance lead"


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "ab"]), st.integers(0, 5)), max_size=8))
def test_merging_keeps_every_look_and_each_copys_order_whatever_the_clocks_say(entries):
    start = Look(run="", at=datetime(2027, 1, 1, tzinfo=UTC), slice="holdout", sandbox=False, variants={})
    looks = [
        (held, replace(start, run=str(n), number=n, at=start.at + timedelta(days)))
        for n, (held, days) in enumerate(entries)
    ]
    a, b = (LookFile(looks=tuple(look for held, look in looks if side in held)) for side in "ab")

    merged = merging.merged_looks(a, b)

    assert len(merged.looks) == len(entries)
    for copy in (a, b):
        assert tuple(look for look in merged.looks if look in copy.looks) == copy.looks
        assert merging.merged_looks(copy, merged) == merged == merging.merged_looks(merged, copy)


def test_a_text_that_one_machine_worked_on_is_held_out_nowhere():
    merged = merging.merged_ledgers(Ledger(working=("a",), holdout=("b", "c")), Ledger(working=("b",), holdout=("d",)))
    assert merged == Ledger(working=("a", "b"), holdout=("c", "d"))
