"""`sample`."""

from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta

from orchestrator.config.keys.value_types import (
    Count,
    Positive,
    Text,
    about,
)

MAX_SAMPLE_ROWS = 100_000


@dataclass(frozen=True, slots=True, kw_only=True)
class SampleSettings:
    size: Annotated[
        int, Meta(ge=2, le=MAX_SAMPLE_ROWS), about("Rows in the working sample. A cap under `waves` and `decisive`.")
    ]
    holdout: Annotated[int, Meta(ge=0, le=MAX_SAMPLE_ROWS), about("Further rows, kept from prompt work.")] = 0
    seed: Annotated[int, about("The same seed draws the same rows.")] = 0
    since: Annotated[date | None, about("Leaves out earlier and undated rows. Needs `history.columns.date`.")] = None
    label_list: Annotated[
        Count | None, about("Templates see `labels`: up to this many of the commonest, none from the hold-out.")
    ] = None
    allocation: Annotated[
        Literal["proportional", "decisive", "waves"],
        about(
            "Rows in proportion to traffic, where they do most to settle the criterion, or only until it is settled."
        ),
    ] = "proportional"
    pilot: Annotated[Text | None, about("An earlier run whose rates guide `decisive`; blind without.")] = None
    shares: Annotated[
        dict[str, Positive] | None, about("Traffic shares, where the history's own are not the traffic's.")
    ] = None
    pool: Annotated[dict[str, tuple[Text, ...]], about("New categories, each with the rare ones that it replaces.")] = (
        field(default_factory=dict)
    )
    top_up: Annotated[
        dict[str, Count], about("The least rows for a category, drawn on top of `size` and `holdout`.")
    ] = field(default_factory=dict)
    exempt: Annotated[tuple[Text, ...], about("Categories with no floor. They still count overall.")] = ()
