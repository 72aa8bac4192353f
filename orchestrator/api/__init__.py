"""The Python API. The command is a thin layer over it."""

from orchestrator.api.evaluation import Evaluation
from orchestrator.records.progress import Progress
from orchestrator.records.results.mistake_analysis import Mistakes
from orchestrator.records.results.pilots import Pilot
from orchestrator.records.results.plan import Plan
from orchestrator.records.results.tryouts import RowRequest, Tryout
from orchestrator.records.verdict import Verdict
from orchestrator.report.results.result import Result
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
