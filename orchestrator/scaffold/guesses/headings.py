"""What a column's heading says of its role."""

import re
from dataclasses import dataclass
from functools import cached_property


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CODE = _words("id ids key ref code codes number numbers no num nr idx index")
_KEY = _words("id key ref reference number no num nr uuid")
_CASE = _words("wo order job ticket case callout incident")
_TEXT = _words(
    "text shorttext description desc callout message utterance query question prompt input body problem "
    "complaint symptom sentence"
)
_TRUTH = _words("truth gold label labels answer target intent intents part parts")
_WITH_TRUTH = _CODE | _words("used fitted ground true correct actual expected final name names text list class")
_ANSWER_LIKE = _words(
    "category class type kind code tag tags topic sentiment fault failure cause reason diagnosis fitted"
)
_AFTERWARDS = _words("resolution solution response reply action fix outcome output completion closing close summary")
_BASELINE = _words("baseline guess predicted prediction pred coordinator draft suggested")
_SPLIT_BY = _words("stratum shape segment channel site source region country language split")
_CATEGORY = (
    _words("category stratum shape segment"),
    _words("system group queue channel"),
    _words("kind type class"),
)
_ARRIVAL = _words("opened open created received reported raised logged submitted start arrived")
_LATER = _words("closed close completed resolved updated modified due end finish finished exported")
_ATTACHMENT = _words(
    "photo photos image images img picture pictures screenshot document documents attachment attachments"
)
_WITH_ATTACHMENT = _words("path paths file files filename name url link customer")
_PART_OF_A_QUESTION = _words(
    "title subject headline context passage instruction instructions premise hypothesis options choices a b c d"
)
_WITH_PART = _words("option choice ticket email issue mail line")
_EARLIER = _words("earlier previous prior preceding")
_EVENTS = [{word} for word in _ARRIVAL | _LATER]


@dataclass(frozen=True)
class Heading:
    name: str

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()))

    @property
    def subject(self) -> frozenset[str]:
        """The same for `fault_type` and `fault_type_id`."""
        return self.words - _CODE or frozenset([self.name])

    @property
    def names_a_code(self) -> bool:
        return bool(self.words & _CODE)

    @property
    def names_a_key(self) -> bool:
        return bool(self.words & (_KEY | _CASE))

    @property
    def names_a_case(self) -> bool:
        return bool(self.words & _CASE) or self.words == {"id"}

    @property
    def names_a_text(self) -> bool:
        return bool(self.words & _TEXT) and not self.names_an_outcome

    @property
    def names_an_outcome(self) -> bool:
        """Written once the case was over, so a model must not be asked about it."""
        return bool(self.words & (_TRUTH | _AFTERWARDS))

    @property
    def names_a_truth(self) -> bool:
        """Every word must fit: `parts_used` does, and `parts_cost` and `label_source` do not."""
        return bool(self.words & _TRUTH) and self.words <= _TRUTH | _WITH_TRUTH

    @property
    def names_an_attachment(self) -> bool:
        """Every word must fit: `photo_path` does, and `photo_after_repair` does not."""
        return bool(self.words & _ATTACHMENT) and self.words <= _ATTACHMENT | _WITH_ATTACHMENT

    @property
    def names_part_of_a_question(self) -> bool:
        """Such as `subject` beside a body, or `option_a`."""
        return bool(self.words & _PART_OF_A_QUESTION) and self.words <= _PART_OF_A_QUESTION | _WITH_PART

    @property
    def names_earlier_turns(self) -> bool:
        return bool(self.words & _EARLIER)

    @property
    def names_a_baseline(self) -> bool:
        return bool(self.words & _BASELINE)

    @property
    def may_name_a_truth(self) -> bool:
        """Enough only where no other column could hold it."""
        return bool(self.words & (_ANSWER_LIKE | _TRUTH | _AFTERWARDS)) and not self.words & _SPLIT_BY

    @property
    def series(self) -> str | None:
        """The same for `part_1` and `part_2`."""
        return numbered[1] if (numbered := re.fullmatch(r"(.*?)[\W_]*\d{1,2}", self.name.lower())) else None

    @property
    def category_rank(self) -> int | None:
        """0 for the headings that most surely name a category."""
        return next((rank for rank, words in enumerate(_CATEGORY) if self.words & words), None)

    @property
    def names_a_time(self) -> bool:
        return bool(self.words & {"date", "datetime", "timestamp"}) or self.words - {"at", "on", "time"} in _EVENTS

    @property
    def names_an_arrival(self) -> bool:
        return bool(self.words & _ARRIVAL)

    @property
    def names_a_later_time(self) -> bool:
        return bool(self.words & _LATER)
