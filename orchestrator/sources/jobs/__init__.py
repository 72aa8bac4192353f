"""Bedrock evaluation jobs."""
