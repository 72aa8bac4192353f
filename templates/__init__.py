"""The starter's prompt templates."""
