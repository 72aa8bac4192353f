import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.common.near_duplicates import near_duplicate_key, word_count, words_in


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2026-03-01T10:15:00Z", "2026-11-21T23:01:59.120+10:00"),
        ("2026-03-01 10:15", "2025/1/9 9:03:11"),
        ("01/03/2026 10:15 AM", "21.11.26 3:04pm"),
        ("Mon 2 Mar 2026 10:15 AEST", "Tuesday, 24th November 2026 11:00 AEDT"),
        ("Mar 2 10:15:00", "Nov 24 03:00:07"),
        ("02/Mar/2026:10:15:00 +0000", "24/Nov/2026:11:15:09 +0000"),
        ("1772360100", "1795302119.25"),
        ("20260301T101500Z", "20261121T230159Z"),
        ("INC0012345", "INC0099871"),
        ("3f2b8c1e-9d4a-4b6f-8a21-0c5e7d9f1a33", "aaaa8c1e-0000-4b6f-8a21-0c5e7d9f1b44"),
    ],
)
def test_texts_that_differ_by_a_stamp_have_one_key(first, second):
    assert near_duplicate_key(f"[{first}] High vibration") == near_duplicate_key(f"[{second}] high  VIBRATION")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("PU-120 oiler empty", "PU-121 oiler empty"),
        ("alarm at 10:30 east pump", "alarm at 10:30 west pump"),
        ("belt at 10:30 fast again", "belt at 10:30 lost again"),
        ("pressure is 4.2 bar", "pressure is 9.7 bar"),
        ("fault code 40012 shown", "fault code 40013 shown"),
        ("order 1234567", "order 7654321"),
        ("send 2 marine seals", "send 3 marine seals"),
    ],
)
def test_numbers_that_may_decide_the_answer_tell_texts_apart(first, second):
    assert near_duplicate_key(first) != near_duplicate_key(second)


PROSE = st.lists(st.sampled_from(["a", "pump", "leaking", "overheating"]), min_size=2, max_size=30).map(" ".join)
STAMPS = st.sampled_from(["Wednesday., September. 24th, 2026 11:00 pm AEDT", "24th September., 2026", "INC0012345"])


@given(PROSE, STAMPS, PROSE, STAMPS, PROSE)
def test_a_stamp_is_found_whole_however_much_prose_is_around_it(before, first, between, second, after):
    assert near_duplicate_key(f"{before} {first} {between} {second} {after}") == f"{before} # {between} # {after}"


def test_a_number_is_among_a_texts_words_but_adds_nothing_to_its_length():
    assert words_in("pump_7 leaks, 20 l") == ["pump", "7", "leaks", "20", "l"]
    assert word_count("pump_7 leaks, 20 l") == 3
