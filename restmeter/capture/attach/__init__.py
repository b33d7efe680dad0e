"""Writes a build context that adds recording to an API's image."""
