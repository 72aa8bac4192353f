"""What each row is sent as."""
