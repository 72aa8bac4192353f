"""The sandbox's server, and AWS's protocols."""
