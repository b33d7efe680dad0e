"""Samples the API's code coverage while its traffic is recorded."""
