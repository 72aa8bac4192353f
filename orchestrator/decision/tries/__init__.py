"""What earlier runs on the same rows do to a verdict."""
