"""The bedrock-eval command."""
