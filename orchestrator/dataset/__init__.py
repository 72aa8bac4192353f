"""From a history to a sample, prompts and JSONL datasets."""
