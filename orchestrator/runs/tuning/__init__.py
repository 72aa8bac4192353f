"""The loop in which a prompt is improved: `try` and `mistakes`."""
