"""Python runs this as it starts, if its folder is on PYTHONPATH. Any version can parse it."""

import os
import sys

_folder = os.path.dirname(__file__)  # noqa: PTH120
if sys.version_info >= (3, 9):  # noqa: UP036
    __import__("restmeter_agent").start()
else:
    sys.stderr.write("restmeter: code coverage needs Python 3.9 or later.\n")

# This file has hidden the installation's own, if there is one.
sys.path[:] = [entry for entry in sys.path if entry != _folder]
_ours = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = _ours
