"""Buying rows in waves, and stopping as soon as a candidate has its verdict or can reach none."""
