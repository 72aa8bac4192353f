"""What a history says of its own columns, and the questions that it leaves."""
