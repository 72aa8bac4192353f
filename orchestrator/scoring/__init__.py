"""From replies to answers, scores and the evidence of a run."""
