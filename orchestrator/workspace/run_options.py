"""What a run is asked to do."""

from dataclasses import dataclass

from orchestrator.common.errors import InputError
from orchestrator.records.rows import Slice


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """`references` names the candidates whose every gated row is wanted, for later runs to be compared with.

    `spent_before` is the USD that the command has spent on another run.
    """

    explore: bool = False
    holdout: bool = False
    if_changed: bool = False
    detach: bool = False
    afresh: bool = False
    all_rows: bool = False
    references: tuple[str, ...] = ()
    spent_before: float = 0

    def __post_init__(self) -> None:
        if self.explore and self.holdout:
            raise InputError("--explore would use up the hold-out and give no verdict. Explore the working sample.")
        if self.afresh and self.if_changed:
            raise InputError("--afresh reuses nothing and --if-changed all that it can. Choose one.")

    @property
    def slice(self) -> Slice:
        return "holdout" if self.holdout else "working"
