"""From evidence and a criterion to a verdict. No I/O."""
