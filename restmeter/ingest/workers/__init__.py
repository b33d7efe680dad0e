"""Reads runs outside the process that writes the study: in a process pool, or on Dask."""
