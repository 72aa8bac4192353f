"""Where the rates behind a cost came from."""

from orchestrator.common.wording import listed
from orchestrator.config.config import Config
from orchestrator.config.keys.candidate_keys import Rates


def rates_origin(rates: Rates) -> str:
    if rates.listed_by:
        return f"list prices from {rates.listed_by}" + (f", read on {rates.as_of}" if rates.as_of else "")
    return f"rates of {rates.as_of}" if rates.as_of else "undated rates"


def list_price_note(config: Config, *, judge: bool = False) -> str:
    """Empty if every rate is the user's own."""
    rates = {name: own.usd_per_million for name, own in config.settings.candidates.items()}
    if judge and config.judge:
        rates["the judge"] = config.judge.usd_per_million
    users: dict[str, list[str]] = {}
    for name, own in rates.items():
        if own and own.listed_by:
            users.setdefault(rates_origin(own), []).append(name)
    return " ".join(
        f"Costs are at {origin}." if len(names) == len(rates) else f"Costs of {listed(names, most=4)} are at {origin}."
        for origin, names in users.items()
    )
