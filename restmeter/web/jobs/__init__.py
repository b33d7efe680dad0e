"""Starts, stops and schedules the replays and experiments that `restmeter.toml` names."""

from restmeter.web.jobs.control import Jobs
from restmeter.web.jobs.model import Execution, Job

__all__ = ["Execution", "Job", "Jobs"]
