"""The starter's judge settings."""
