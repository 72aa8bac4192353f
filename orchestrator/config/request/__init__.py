"""The parts of a request beyond its two templates."""
