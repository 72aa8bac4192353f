"""The harness as a source: production's own call, metered."""

from collections.abc import Mapping

from orchestrator.common.text import digest, stated
from orchestrator.config.candidate import Candidate
from orchestrator.config.config import Config
from orchestrator.config.keys.source_keys import HarnessSettings
from orchestrator.economics.meter import CANDIDATE_FAULTS, deciding_attempts
from orchestrator.planning.spend import Spend, estimate_spend
from orchestrator.records.evidence import Evidence
from orchestrator.records.results.plan import Tokens
from orchestrator.scoring.replies import Reply, score_replies
from orchestrator.sources.fingerprints import model_fingerprint
from orchestrator.sources.piece_folder import PieceFolder
from orchestrator.sources.source import AtOnce, RunContext, Source, StoredPiece, Work
lazy from orchestrator.sources.harness.calling import Calling


class Harness(Source):
    name = label = "harness"
    metered = True

    def runs_models(self, config: Config) -> bool:
        return config.settings.harness is not None

    def fingerprint(self, config: Config, candidate: Candidate, account: str) -> dict[str, str]:
        settings, schema = _settings(config), candidate.answer.schema if candidate.prompt.structured_output else None
        call = [settings.stream, settings.timeout_seconds, bool(candidate.prompt.cache), schema]
        prompt = candidate.prompt
        parts = {"guardrail": prompt.guardrail, "service tier": prompt.service_tier, "tool choice": prompt.tool_choice}
        own = {"call settings": call} | {name: part for name, part in parts.items() if part}
        return model_fingerprint(config, candidate, account) | {name: digest(stated(own[name])) for name in own}

    def spend(self, config: Config, candidate: Candidate, rows: int, tokens: Tokens) -> Spend:
        return estimate_spend(candidate, tokens, calls=rows)

    def work(self, context: RunContext) -> Work:
        return AtOnce(Calling(context, _settings(context.config)).call)

    def read(self, stored: StoredPiece) -> Evidence:
        deciding, candidate = deciding_attempts(stored.attempts), stored.candidate
        lost = {row: f"given up at attempt {a.number}: {a.error}" for row, a in deciding.items() if a.fault}
        return score_replies(
            stored.sample,
            self.replies(stored),
            form=candidate.answer,
            candidate=candidate.name,
            source=self.name,
            lost=lost,
        )

    def replies(self, stored: StoredPiece) -> Mapping[str, Reply]:
        """What the candidate said or failed to say. A row that was lost to the service has no reply."""
        replies = {}
        for row, attempt in deciding_attempts(stored.attempts).items():
            if attempt.fault is None:
                replies[row] = Reply(attempt.text, attempt.stop_reason, attempt.miss)
            elif attempt.fault in CANDIDATE_FAULTS:
                replies[row] = Reply("", failure=attempt.fault.replace("_", " "))
        return replies

    def is_damaged(self, folder: PieceFolder, rows: int) -> bool:
        return len(deciding_attempts(folder.calls().read())) < rows


def _settings(config: Config) -> HarnessSettings:
    return config.settings.harness or HarnessSettings()
