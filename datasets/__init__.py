"""The starter's synthetic history and catalogue."""
