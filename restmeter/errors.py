"""The one exception that callers need to catch."""


class RestmeterError(Exception):
    """Bad usage or unreadable input. The message names the file, the cause and what to try."""
