"""Traffic-weighted estimates and their bounds."""
