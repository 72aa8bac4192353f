"""A history's rows, categories and counts."""
