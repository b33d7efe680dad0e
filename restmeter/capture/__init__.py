"""Starts the recording proxy, on this machine or in an image, and renders its coverage dumps."""
