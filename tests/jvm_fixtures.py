"""Fixtures of a tiny Java program: its classes, and real JaCoCo dumps of it."""

import pytest
import tiny_jvm

from restmeter.proxy_addons.coverage.jvm import agent


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    return tiny_jvm.build(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def other_build(tmp_path_factory):
    """Only Till differs."""
    source = tiny_jvm.SOURCE.replace("refused", "denied")
    return tiny_jvm.build(tmp_path_factory.mktemp("other"), source)


@pytest.fixture(scope="session")
def dumps(classes):
    """After a sale, and after a refusal too."""
    port, taken = tiny_jvm.free_port(), []
    with tiny_jvm.running(classes, port) as order:
        for text in ("buy 1", "buy 0"):
            order(text)
            taken.append(agent.dump(("127.0.0.1", port), 60).data)
    return taken
