from orchestrator.dataset.prompts.prompt_writer import PromptWriter
from orchestrator.dataset.prompts.rendering import prompt_parts


def render_prompts(candidate, root, rows, *, context):
    return tuple(map(PromptWriter(prompt_parts(candidate, root, context, None, None)).prompt, rows))
