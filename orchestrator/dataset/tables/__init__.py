"""Reading a table from any kind of file."""
