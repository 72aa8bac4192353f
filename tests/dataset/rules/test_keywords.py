"""The sieve may keep a pattern that fails, and must never lose one that matches."""

import random

import pytest
import regex

from orchestrator.dataset.history.rules.keywords import keyword_sieve

LETTERS = "abiI s\u00df\u0130\u0131\u017f\u03c3\u03c2\u03a31-"
MARKS = ("(", "(?:", ")", "|", "?", "*", "+", ".", "^", "$", r"\b", r"\s", r"\d", "[ab]", "{0}", "(?!", r"\x61")


def test_only_patterns_whose_words_are_in_the_text_are_kept():
    possible = keyword_sieve([r"\bseals?\b", "^(phone|voicemail)", "pump.*leak", "bearing", r"\d{4}", "SEAL"])
    assert possible("Voicemail: the Seal has gone") == [0, 1, 4, 5]
    assert possible("A leak") == [2, 4]


@pytest.mark.parametrize("pattern", ["", "^$", "a?", "(seal)?", "seal|", "[st]eal", "(?:seal){e<=1}", "^(?!seal)"])
def test_a_pattern_that_needs_no_known_word_is_always_kept(pattern):
    assert keyword_sieve([pattern])("teal") == [0]


def test_no_random_pattern_that_matches_is_lost():
    chance, patterns = random.Random(0), []
    while len(patterns) < 600:
        pattern = "".join(chance.choices([*LETTERS, *LETTERS, *MARKS], k=chance.randint(1, 6)))
        try:
            patterns.append(regex.compile(pattern, regex.IGNORECASE))
        except regex.error:
            continue
    possible = keyword_sieve([pattern.pattern for pattern in patterns])
    for _ in range(300):
        text = "".join(chance.choices(LETTERS, k=chance.randint(0, 8)))
        assert {place for place, pattern in enumerate(patterns) if pattern.search(text)} <= set(possible(text))
