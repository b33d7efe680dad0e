"""Reads and checks what users write: options, `restmeter.toml`, auth files, names and durations."""
