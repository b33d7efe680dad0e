"""`restmeter serve`: a study as live pages on loopback, and the jobs that its settings name."""
