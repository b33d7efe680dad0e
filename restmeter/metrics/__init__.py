"""Answers the questions about a study: one module for each, over its SQL in `queries/`."""
