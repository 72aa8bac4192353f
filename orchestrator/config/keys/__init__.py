"""The keys of evaluation.yaml, block by block."""
