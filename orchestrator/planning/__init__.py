"""What a sample will cost and what it can decide, worked out before a run."""
