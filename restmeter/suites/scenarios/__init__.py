"""Finds the sequences of calls that users have in common, and the values that link them."""
