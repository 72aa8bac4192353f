"""What every kind of evaluation job has in common as a source."""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

lazy from types_boto3_bedrock.type_defs import EvaluationConfigTypeDef, EvaluationDatasetTypeDef

from orchestrator.common.labels import NO_ALIASES
from orchestrator.common.text import digest, stated
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.metrics.marked_metrics import job_metric
from orchestrator.metrics.metric import Metric
from orchestrator.metrics.metric_table import metric_named
from orchestrator.planning.spend import MAX_PROMPTS_A_JOB
from orchestrator.records.evidence import Evidence
from orchestrator.sources.fingerprints import model_fingerprint
from orchestrator.sources.source import RunContext, Source, StoredPiece, Work
lazy from orchestrator.sources.jobs.job_output import OutputRow, job_evidence, read_output
lazy from orchestrator.sources.jobs.job_work import JobWork


class JobSource(Source):
    runs_as_job = True
    takes_answers = False
    """Whether a job can score answers that its dataset holds."""

    @abstractmethod
    def bedrock_metrics(self, config: Config) -> tuple[str, ...]:
        """The metrics that the job is asked for, by Bedrock's names."""

    @abstractmethod
    def evaluation_config(self, config: Config, dataset: EvaluationDatasetTypeDef) -> EvaluationConfigTypeDef:
        """The `evaluationConfig` of CreateEvaluationJob."""

    def scoring_models(self, config: Config) -> Collection[str]:
        """The foundation models that a job occupies, apart from the candidate's."""
        return ()

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        return tuple(metric_named(job_metric(self.name, name)) for name in self.bedrock_metrics(config))

    def fingerprint(self, config: Config, candidate: Candidate, account: str) -> dict[str, str]:
        own = {
            "job settings": self.terms(config),
            "references": replace(candidate.answer, schema=None, aliases=NO_ALIASES),
        }
        model = {} if self.borrows_answers(config, candidate.name) else model_fingerprint(config, candidate, account)
        return model | {name: digest(stated(value)) for name, value in own.items()}

    def work(self, context: RunContext) -> Work:
        return JobWork(self, context)

    def read(self, stored: StoredPiece) -> Evidence:
        return job_evidence(stored, partial(self.output_rows, stored.config))

    def output_rows(self, config: Config, content: bytes) -> Iterator[OutputRow]:
        """The rows of an output file. Raises `UnexpectedOutputError` if the whole file is to be refused."""
        return read_output(content, self.name)


def jobs_for(rows: int) -> int:
    return math.ceil(rows / MAX_PROMPTS_A_JOB)
