"""The part of restmeter that runs beside an API.

This folder works when copied alone: it needs Python 3.9 and mitmproxy, and uses pyarrow if it can.
"""
