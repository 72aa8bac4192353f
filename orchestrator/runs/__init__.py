"""The steps of a run, and what it takes over from earlier ones."""
