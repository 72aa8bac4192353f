"""Go or no-go for Amazon Bedrock models, against a criterion signed beforehand."""

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.version import VERSION
lazy from orchestrator.api import Evaluation, Progress, Result, Verdict
lazy from orchestrator.records.cases import Case, Response

__all__ = ["Case", "Evaluation", "EvaluationError", "InputError", "Progress", "Response", "Result", "Verdict"]
__version__ = VERSION
