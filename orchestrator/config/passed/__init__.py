"""A configuration that a program passes in, and the functions in it."""
