"""What production inherits from a run."""
