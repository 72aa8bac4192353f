"""Signing the criterion and its rows, and accepting a candidate."""
