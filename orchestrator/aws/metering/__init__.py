"""AWS's own records of what was used."""
