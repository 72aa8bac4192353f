"""Evidence from evaluation jobs, the harness, the human baseline and reviews."""
