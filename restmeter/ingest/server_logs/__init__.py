"""Reads the errors in a run's server logs, and joins each to the request that it was logged for.

Only `files` is light to import. The rest is loaded for runs that have such a log.
"""
