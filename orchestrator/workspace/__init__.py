"""The folder around evaluation.yaml, and the run folders in it."""
