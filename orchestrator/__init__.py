"""Go or no-go for Amazon Bedrock models, against a criterion signed beforehand."""

from orchestrator.common.errors import EvaluationError, InputError
from orchestrator.common.version import VERSION
lazy from orchestrator.account.cleanup import Cleanup
lazy from orchestrator.account.run_usage import RunUsage
lazy from orchestrator.account.setup import Setup
lazy from orchestrator.api.evaluation import Evaluation
lazy from orchestrator.aws.connection import Aws
lazy from orchestrator.decision.findings import Findings
lazy from orchestrator.export.handover import Export
lazy from orchestrator.preflight.diagnosis import Diagnosis
lazy from orchestrator.records.cases import Case, CaseFile, Response
lazy from orchestrator.records.evidence import Answer
lazy from orchestrator.records.jobs import Job
lazy from orchestrator.records.manifest import Acceptance, Signature
lazy from orchestrator.records.progress import Progress
lazy from orchestrator.records.results.comparisons import Agreement, Comparison, Difference, Summary
lazy from orchestrator.records.results.mistake_analysis import Mistakes
lazy from orchestrator.records.results.pilots import Pilot
lazy from orchestrator.records.results.plan import Plan
lazy from orchestrator.records.results.tryouts import RowRequest, TriedRow, Tryout
lazy from orchestrator.records.verdict import CandidateVerdict, CheckResult, Verdict
lazy from orchestrator.report.formats.forms import Form
lazy from orchestrator.report.results.flat_rows import CheckRow, EvidenceRow
lazy from orchestrator.report.results.frames import Rows
lazy from orchestrator.report.results.result import Result
lazy from orchestrator.runs.status import RunStatus
lazy from orchestrator.scaffold.from_history import Written
lazy from orchestrator.scaffold.questions import Question
lazy from orchestrator.schedule.pipeline import Schedule
lazy from orchestrator.scoring.scored_run import Run
lazy from orchestrator.signing.briefing import Briefing
lazy from orchestrator.signing.signed_rows import Sampled
lazy from orchestrator.sources.scorers import ScoredRow
lazy from orchestrator.workspace.run_folder import RunFolder
lazy from orchestrator.workspace.workspace import Workspace

__all__ = [
    "Acceptance",
    "Agreement",
    "Answer",
    "Aws",
    "Briefing",
    "CandidateVerdict",
    "Case",
    "CaseFile",
    "CheckResult",
    "CheckRow",
    "Cleanup",
    "Comparison",
    "Diagnosis",
    "Difference",
    "Evaluation",
    "EvaluationError",
    "EvidenceRow",
    "Export",
    "Findings",
    "Form",
    "InputError",
    "Job",
    "Mistakes",
    "Pilot",
    "Plan",
    "Progress",
    "Question",
    "Response",
    "Result",
    "RowRequest",
    "Rows",
    "Run",
    "RunFolder",
    "RunStatus",
    "RunUsage",
    "Sampled",
    "Schedule",
    "ScoredRow",
    "Setup",
    "Signature",
    "Summary",
    "TriedRow",
    "Tryout",
    "Verdict",
    "Workspace",
    "Written",
]
__version__ = VERSION
