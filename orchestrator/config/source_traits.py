"""What every layer may ask of a source. `sources.source.Source` adds how it gets its evidence and reads it back."""

from typing import Protocol

from orchestrator.metrics.metric import Metric
lazy from orchestrator.config.config import Config


class SourceTraits(Protocol):
    name: str
    """Of its folder in a run, and of its evidence in `verdict.json`."""

    label: str
    """What reports call it."""

    is_free: bool = False
    """Whether its rows cost neither money nor time, so that it is asked for all of them at once."""

    metered: bool = False
    """Whether it journals each call, so that time, tokens and cost are known."""

    runs_as_job: bool = False
    """Whether its work goes on at AWS for minutes, while we only poll."""

    waits_for_people: bool = False
    """Whether its job may last days. It starts last, and `run` leaves it at work."""

    is_judge: bool = False
    """Whether its own scores are a model's opinion, to be checked against the truth and against people."""

    def runs_models(self, config: Config) -> bool:
        """Whether the configuration has it get the answers of any candidate that is a Bedrock model."""
        return False

    def serves(self, config: Config, candidate: str) -> bool:
        """Whether the configuration asks for this source's evidence on a candidate."""
        return candidate in config.models and self.runs_models(config)

    def needs_aws(self, config: Config) -> bool:
        return self.runs_models(config)

    def metrics(self, config: Config) -> tuple[Metric, ...]:
        """The scores that it gives itself, beyond those computed from its answers."""
        return ()

    def terms(self, config: Config) -> object:
        """The settings that give its scores their meaning. The signature binds them."""
        return None

    def borrows_answers(self, config: Config, candidate: str) -> bool:
        """Whether it scores the answers of the candidate's first source, and generates none."""
        return False
