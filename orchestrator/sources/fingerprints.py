"""What the evidence of any source that calls a Bedrock model depends on."""

from orchestrator.common.text import digest
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config


def model_fingerprint(config: Config, candidate: Candidate, account: str) -> dict[str, str]:
    return {
        "model": digest(candidate.settings.model),
        "parameters": digest(candidate.inference),
        "Region": digest(config.aws.region),
        "account": digest(account),
    }
