"""The rules that give a row its category."""
