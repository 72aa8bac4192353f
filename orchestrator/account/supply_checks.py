"""The checks of what candidates bring of their own: tables, job outputs and functions."""

from collections.abc import Iterator

from orchestrator.aws.connection import Aws
from orchestrator.common.errors import EvaluationError
from orchestrator.dataset.sampling.draw import draw_sample
from orchestrator.preflight.diagnosis import Diagnosis
from orchestrator.sources.source import Inputs
from orchestrator.sources.source_table import source_named
from orchestrator.workspace.workspace import Workspace


def check_supplies(workspace: Workspace, aws: Aws | None) -> Iterator[Diagnosis]:
    """A function is imported and never called. A draw that is made for this is not kept."""
    config, root = workspace.config, workspace.root
    if not (candidates := [candidate for candidate in config.candidates if not candidate.model]):
        return
    draw = workspace.draw() or draw_sample(config, root, workspace.ledger())[0]
    inputs = Inputs(config=config, root=root, sample=draw.working, aws=aws, live=True)
    for candidate in candidates:
        subject, source = f"candidate {candidate.name}", source_named(config.sources_for(candidate.name)[0].name)
        try:
            list(source.supplies(inputs, [candidate]))
        except EvaluationError as error:
            yield Diagnosis(subject, "blocking", str(error))
        else:
            yield Diagnosis(subject, "ok", f"{candidate.settings.label} can be used.")
