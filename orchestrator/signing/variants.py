"""A variant is a candidate's model and prompt, known by a hash."""

from orchestrator.common.text import digest, stated
from orchestrator.config.candidate import Candidate
from orchestrator.dataset.prompts.rendering import catalogue_of, names_in_templates
from orchestrator.records.pool import Pool
from orchestrator.records.rows import Draw
from orchestrator.workspace.signed_terms import bound_context
from orchestrator.workspace.workspace import Workspace


def variants_of(workspace: Workspace, draw: Draw) -> dict[str, str]:
    return {candidate.name: variant_of(workspace, candidate, draw.pool) for candidate in workspace.config.candidates}


def variant_of(workspace: Workspace, candidate: Candidate, pool: Pool | None) -> str:
    """The catalogue counts, as do the context columns that it reads and the pool that it draws on."""
    inputs = {"context": _context(workspace, candidate), "pool": pool if candidate.prompt.retrieves else None}
    read = [digest(inputs)] if any(inputs.values()) else []
    return digest([stated(candidate.traits), catalogue_of(candidate, workspace.root), *read])


def _context(workspace: Workspace, candidate: Candidate) -> dict[str, str]:
    """Format 1 had its columns in the signature and not in the variant, so those stay out."""
    bound = bound_context(next(iter(workspace.agreements().signatures), None))
    context = workspace.config.settings.history.context
    used = set(context) if candidate.settings.function else names_in_templates(candidate)
    return {name: column for name, column in context.items() if name in used and bound.get(name) != column}
