"""Turns bytes into values: files, URLs, JSON, YAML and TOML, and HTTP bodies."""
