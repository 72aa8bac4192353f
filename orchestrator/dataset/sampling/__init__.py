"""Drawing the working sample and the hold-out."""
