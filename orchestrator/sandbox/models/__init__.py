"""The stand-in models."""
