"""Tokens, time, cost, quota and value."""
