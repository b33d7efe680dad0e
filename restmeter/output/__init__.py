"""Prints or saves result rows in every `--format`. Importing this loads no large library."""

from restmeter.output.layouts import Block, Layout
from restmeter.output.text import printable
from restmeter.output.writer import FORMATS, write_rows

__all__ = ["FORMATS", "Block", "Layout", "printable", "write_rows"]
