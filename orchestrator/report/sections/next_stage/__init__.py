"""What a run leaves to the stage after it, and what that stage found."""
