"""The Python API. The command is a thin layer over it."""

from orchestrator.api.evaluation import Evaluation
from orchestrator.records.progress import Progress
lazy from orchestrator.records.results.mistake_analysis import Mistakes
lazy from orchestrator.records.results.pilots import Pilot
lazy from orchestrator.records.results.plan import Plan
lazy from orchestrator.records.results.tryouts import RowRequest, Tryout
lazy from orchestrator.records.verdict import Verdict
lazy from orchestrator.report.results.result import Result
lazy from orchestrator.scaffold.from_history import Written
lazy from orchestrator.scaffold.questions import Question

__all__ = [
    "Evaluation",
    "Mistakes",
    "Pilot",
    "Plan",
    "Progress",
    "Question",
    "Result",
    "RowRequest",
    "Tryout",
    "Verdict",
    "Written",
]
