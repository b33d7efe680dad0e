"""A small API with real bugs, two clients for it, and the tour behind `restmeter demo`."""

from pathlib import Path

API_NAME = "calls"
SPECIFICATION = Path(__file__).with_name("openapi.json")
