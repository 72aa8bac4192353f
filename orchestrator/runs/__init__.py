"""The order of the steps: signature, preflight, run folder, resuming."""
