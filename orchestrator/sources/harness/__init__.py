"""Metered Converse calls."""
