"""`python -m orchestrator` is the bedrock-eval command."""

from orchestrator.cli import main

main()
