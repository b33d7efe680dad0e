"""Signs requests in as a test account, and keeps that account's secrets out of the log."""
