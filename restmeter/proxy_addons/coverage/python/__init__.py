"""Measures a Python API, through coverage.py."""
