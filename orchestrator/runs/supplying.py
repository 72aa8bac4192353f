"""What candidates bring of their own, read before a run opens: a fault in it then costs no look at the rows."""

from dataclasses import replace

from orchestrator.aws.connection import Aws
from orchestrator.records.rows import Sample
from orchestrator.sources.source import Inputs, Supply
from orchestrator.sources.source_table import source_named
from orchestrator.workspace.workspace import Workspace


def supplied(
    workspace: Workspace, sample: Sample, aws: Aws | None, *, live: bool
) -> tuple[Workspace, dict[str, Supply]]:
    """The workspace with each such candidate's content in its configuration, and their supplies by name."""
    config, supplies = workspace.config, dict[str, Supply]()
    inputs = Inputs(config=config, root=workspace.root, sample=sample, aws=aws, live=live)
    for source in config.sources:
        served = [candidate for candidate in config.candidates if source.serves(config, candidate.name)]
        supplies.update(source_named(source.name).supplies(inputs, served))
    contents = {name: supply.content for name, supply in supplies.items()}
    return replace(workspace, config=replace(config, contents=contents)), supplies
