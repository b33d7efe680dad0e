"""Copies of traffic without its secrets."""
