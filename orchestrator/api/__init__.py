"""The Python API. The command is a thin layer over it."""

from orchestrator.api.evaluation import Evaluation
from orchestrator.records.progress import Progress
from orchestrator.records.verdict import Verdict
from orchestrator.runs.conclusion import Result

__all__ = ["Evaluation", "Progress", "Result", "Verdict"]
