"""Every source, in the order in which their answers are preferred."""

from orchestrator.sources import scorers
from orchestrator.sources.harness import harness_source
from orchestrator.sources.jobs import human_job, judge_job, programmatic_job
from orchestrator.sources.source import Source
from orchestrator.sources.supplied import answer_table, function_source, imported_job

SOURCES: tuple[Source, ...] = (
    harness_source.Harness(),
    programmatic_job.ProgrammaticJob(),
    answer_table.AnswerTable(),
    imported_job.ImportedJob(),
    function_source.FunctionSource(),
    judge_job.JudgeJob(),
    scorers.Scorers(),
    human_job.HumanJob(),
)


def source_named(name: str) -> Source:
    return next(source for source in SOURCES if source.name == name)
