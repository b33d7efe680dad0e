"""Measures a Go API that was built with `-cover`."""
