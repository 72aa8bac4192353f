"""`init`: the starter, or a project fitted to a history."""

from collections.abc import Mapping
from pathlib import Path

lazy import boto3

from orchestrator.common.errors import InputError
from orchestrator.scaffold.from_history import Written, write_fitted
from orchestrator.scaffold.model_choice import choose_models, region_to_use
from orchestrator.scaffold.project_files import CONFIG
from orchestrator.scaffold.questions import Ask, InitOptions, checked_ask, checked_options
from orchestrator.scaffold.starter import write_starter
from orchestrator.scaffold.survey import survey


def initialise(
    folder: Path,
    history: Path | None,
    given: Mapping[str, object],
    *,
    replace: bool,
    ask: Ask | None,
    session: boto3.Session | None,
) -> Written:
    """Nothing is written until every question has its answer."""
    options = checked_options(given)
    if history is None:
        if options != InitOptions():
            raise InputError("Those options describe a history of your own. Name it with --history FILE.")
        return Written(config=folder / CONFIG, paths=write_starter(folder, replace=replace), guesses=[])
    region = region_to_use(options.region, session)
    found = survey(history, options, checked_ask(ask))
    return write_fitted(folder, found, choose_models(region, session), options, replace=replace)
