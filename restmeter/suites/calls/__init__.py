"""A study's requests as steps that could be sent again, each with what came back."""

from restmeter.suites.calls.call import ANSWER, BODY, HEADERS, Call
from restmeter.suites.calls.reading import read_calls, runs_to_learn_from

__all__ = ["ANSWER", "BODY", "HEADERS", "Call", "read_calls", "runs_to_learn_from"]
