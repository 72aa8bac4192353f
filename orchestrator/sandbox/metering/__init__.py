"""Quotas, metrics, logs and the bill."""
