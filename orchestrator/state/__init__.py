"""Sole use of the stored state, and its copy in S3."""
