"""A run as a program or a notebook gets it."""
