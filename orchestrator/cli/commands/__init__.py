"""Each command: its options, and what it prints."""
