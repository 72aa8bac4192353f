"""From evidence to a verdict. Pure functions: nothing here reads a file or calls AWS."""
