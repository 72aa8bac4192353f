"""Go or no-go for Amazon Bedrock models, against a criterion signed beforehand."""

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.version import VERSION
lazy from orchestrator.api import Evaluation, Progress, Result, Verdict

__all__ = ["Evaluation", "EvaluationError", "InputError", "Progress", "Result", "Verdict"]
__version__ = VERSION
