"""Tests that need a program skip without it, except in CI, which installs them all."""

import os
import shutil

import pytest


def missing(reason):
    if os.environ.get("RESTMETER_TESTS_MUST_RUN"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"needs {name} on the PATH")
