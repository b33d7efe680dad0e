"""The script for `mitmdump -s`. It needs the other files of its folder, which may have any name.

mitmdump runs this file anew whenever it changes, so all state lives in the package that it loads.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

_PACKAGE = "restmeter_proxy_addons"


def load(loader: Any) -> None:
    try:
        if _PACKAGE not in sys.modules:
            init = Path(__file__).resolve().with_name("__init__.py")
            spec: Any = importlib.util.spec_from_file_location(_PACKAGE, init)
            sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[_PACKAGE])
        importlib.import_module(f"{_PACKAGE}.drop_in").ADDON.install(loader)
    except Exception as error:  # mitmdump would only log this, and go on unrecorded
        print(
            f"Error: restmeter cannot record: {type(error).__name__}: {error}. {__file__} needs "
            "the rest of its folder beside it, Python 3.8 and mitmproxy 5.3 or later.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(2)


def running() -> None:
    sys.modules[f"{_PACKAGE}.drop_in"].ADDON.running()
