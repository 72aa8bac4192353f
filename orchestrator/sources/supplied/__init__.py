"""Sources for candidates that are no Bedrock model: answers that exist, and functions."""
