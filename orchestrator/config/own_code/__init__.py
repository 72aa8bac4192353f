"""The user's own functions and scorers: finding them, and what they are made of."""
