"""Turns recorded traffic into tests, and runs them."""
