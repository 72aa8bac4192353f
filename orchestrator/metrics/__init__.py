"""What each metric means, and how it scores a row."""
