"""Bedrock's models, profiles, quotas, calls and jobs."""
