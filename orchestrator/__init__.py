"""Go or no-go for Amazon Bedrock models, against a criterion signed beforehand."""

from typing import TYPE_CHECKING

from orchestrator.records.errors import EvaluationError, InputError
from orchestrator.records.version import VERSION

if TYPE_CHECKING:
    from orchestrator.api import Evaluation, Progress, Result, Verdict

__all__ = ["Evaluation", "EvaluationError", "InputError", "Progress", "Result", "Verdict"]
__version__ = VERSION


def __getattr__(name: str) -> object:
    """The API loads on first use, so that the command's --help stays instant."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from orchestrator import api

    return getattr(api, name)
