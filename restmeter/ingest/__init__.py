"""Finds runs, reads their logs and coverage dumps, and loads them into a study."""
