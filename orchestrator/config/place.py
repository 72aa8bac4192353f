"""The name of where this process runs."""

import os
import platform

from orchestrator.config.config import Config


def place(config: Config) -> str:
    """Where the harness runs. Hosted runners get a new host name each time, so they go by their kind."""
    configured = config.settings.harness.place if config.settings.harness else None
    hosted = "GitHub Actions" if os.environ.get("GITHUB_ACTIONS") else None
    return os.environ.get("BEDROCK_EVAL_PLACE") or configured or hosted or platform.node()
