"""The job that Bedrock scores with its own formulas."""

lazy from types_boto3_bedrock.type_defs import EvaluationConfigTypeDef, EvaluationDatasetTypeDef

from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.config.keys.source_keys import ProgrammaticSettings
from orchestrator.planning.spend import Spend, estimate_spend
from orchestrator.records.results.plan import Tokens
from orchestrator.sources.jobs.job_source import JobSource, jobs_for

ROBUSTNESS_CALLS = 5


class ProgrammaticJob(JobSource):
    name, label = "programmatic", "programmatic job"

    def runs_models(self, config: Config) -> bool:
        return self.terms(config) is not None

    def serves(self, config: Config, candidate: str) -> bool:
        return super().serves(config, candidate) and not config.candidate(candidate).beyond_one_text

    def terms(self, config: Config) -> ProgrammaticSettings | None:
        return config.settings.jobs.programmatic if config.settings.jobs else None

    def bedrock_metrics(self, config: Config) -> tuple[str, ...]:
        return self._settings(config).metrics

    def evaluation_config(self, config: Config, dataset: EvaluationDatasetTypeDef) -> EvaluationConfigTypeDef:
        settings = self._settings(config)
        return {
            "automated": {
                "datasetMetricConfigs": [
                    {"taskType": settings.task_type, "dataset": dataset, "metricNames": list(settings.metrics)}
                ]
            }
        }

    def spend(self, config: Config, candidate: Candidate, rows: int, tokens: Tokens) -> Spend:
        each = 1 + ROBUSTNESS_CALLS if "Builtin.Robustness" in self.bedrock_metrics(config) else 1
        return estimate_spend(candidate, tokens, calls=rows * each, jobs=jobs_for(rows))

    def _settings(self, config: Config) -> ProgrammaticSettings:
        return self.terms(config) or ProgrammaticSettings()
