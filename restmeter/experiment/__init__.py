"""Runs tools against APIs, repeatedly and unattended."""
