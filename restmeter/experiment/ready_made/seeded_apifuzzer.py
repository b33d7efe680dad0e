"""Starts APIFuzzer, in its own environment, so that it can be one run among many.

It has no option for a seed, and serves a status page on one fixed port.
"""

import argparse
import importlib
import random
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--seed", type=int, required=True)
    own, sys.argv[1:] = parser.parse_known_args()
    chance = random.Random(own.seed)
    utilities: Any = importlib.import_module("apifuzzer.utils")
    utilities.SystemRandom = lambda: chance
    # It keeps both in sets, whose order would otherwise follow their addresses in memory.
    template = importlib.import_module("apifuzzer.base_template").BaseTemplate
    for kind in (template, importlib.import_module("kitty.model").BaseField):
        kind.__hash__ = lambda self: hash(self.name)
    fuzzer: Any = importlib.import_module("apifuzzer.fuzzer")
    fuzzer.WebInterface = importlib.import_module("kitty.interfaces.base").EmptyInterface
    tempfile.tempdir = str(Path.cwd())  # where its reports then go
    runpy.run_path(str(Path(sys.executable).with_name("APIFuzzer")), run_name="__main__")


if __name__ == "__main__":
    main()
