"""What one check of the account found."""

from dataclasses import dataclass
from typing import Literal

from orchestrator.aws.failures import AwsError

State = Literal["ok", "note", "not checked", "problem", "blocking"]


@dataclass(frozen=True)
class Diagnosis:
    """The result of one check of the account.

    A `blocking` fault stops a run before it starts; a `problem` costs it one candidate. Each names its fix.
    """

    subject: str
    state: State
    message: str

    @property
    def faulty(self) -> bool:
        return self.state in ("problem", "blocking")


def not_checked(subject: str, error: AwsError) -> Diagnosis:
    return Diagnosis(subject, "not checked", str(error))
