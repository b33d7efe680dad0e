"""Reads HTTP logs into the same rows. Each format is one module, and one entry in `registry`."""
