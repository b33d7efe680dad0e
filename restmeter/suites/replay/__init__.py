"""Sends a suite, or logged requests, to an API and judges the answers."""
