"""The one reader of stack traces, for servers' logs and for responses' bodies."""

from restmeter.faults.traces.bodies import trace_in_body
from restmeter.faults.traces.model import Frame, Link, Trace
from restmeter.faults.traces.records import Record, find_records
from restmeter.faults.traces.rendering import render

__all__ = ["Frame", "Link", "Record", "Trace", "find_records", "render", "trace_in_body"]
