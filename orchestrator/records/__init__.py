"""The types that every layer shares: row, attempt, job, evidence, verdict."""
