"""What every layer may ask of a source. `sources.source.Source` adds how it gets its evidence and reads it back."""

from abc import abstractmethod
from typing import Protocol

from orchestrator.metrics.metric import Metric
lazy from orchestrator.config.config import Config


class SourceTraits(Protocol):
    name: str
    """Of its folder in a run, and of its evidence in `verdict.json`."""

    label: str
    """What reports call it."""

    needs_aws: bool = False

    metered: bool = False
    """Whether it journals each call, so that time, tokens and cost are known."""

    runs_as_job: bool = False
    """Whether its work goes on at AWS for minutes, while we only poll."""

    is_judge: bool = False
    """Whether its own scores are a model's opinion, to be checked against the truth and against people."""

    @abstractmethod
    def serves(self, config: Config, candidate: str) -> bool:
        """Whether the configuration asks for this source's evidence on a candidate."""

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        """The scores that it gives itself, beyond those computed from its answers."""
        return ()

    def terms(self, config: Config) -> object:
        """The settings that give its scores their meaning. The signature binds them."""
        return None

    def borrows_answers(self, config: Config, candidate: str) -> bool:
        """Whether it scores the answers of the candidate's first source, and generates none."""
        return False
