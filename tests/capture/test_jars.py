import zipfile

import pytest

from restmeter.capture import jacoco
from restmeter.errors import RestmeterError


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("RESTMETER_JACOCO_AGENT", raising=False)


def write_agent(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as jar:
        jar.writestr("org/jacoco/agent/rt/internal_0/PreMain.class", "")
    return path


def test_the_users_own_jar_comes_first(tmp_path, monkeypatch):
    name = f"org.jacoco.agent-{jacoco.VERSION}-runtime.jar"
    cached = write_agent(tmp_path / "restmeter" / name)
    assert jacoco.agent_jar() == cached
    monkeypatch.setenv("RESTMETER_JACOCO_AGENT", str(write_agent(tmp_path / "variable.jar")))
    assert jacoco.agent_jar().name == "variable.jar"
    assert jacoco.agent_jar(write_agent(tmp_path / "argument.jar")).name == "argument.jar"


def test_a_wrong_jar_is_refused(tmp_path):
    with pytest.raises(RestmeterError, match="another jar"):
        jacoco.cli_jar(write_agent(tmp_path / "agent.jar"))
    with pytest.raises(RestmeterError, match="No such file"):
        jacoco.agent_jar(tmp_path / "absent.jar")


def test_without_maven_the_error_says_what_to_do():
    with pytest.raises(RestmeterError, match=r"Install Maven.*RESTMETER_JACOCO_AGENT"):
        jacoco.agent_jar()
