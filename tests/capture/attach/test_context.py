"""What `restmeter attach` writes, with a script in the place of the engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from builders import restmeter
from grpc_harness import SERVER
from places import FIXTURES
from proxy_harness import Proxy, rows
from tiny_jvm import free_port

from restmeter.capture.attach.image import Image, jar_of

NODE = {"Entrypoint": ["init", "--"], "Cmd": ["node", "a.js"], "ExposedPorts": {"3000/tcp": {}}}


@pytest.fixture
def attach(tmp_path, monkeypatch):
    engine = tmp_path / "podman"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, base="example/shop:1.2", **config):
        engine.write_text(f"#!/bin/sh\necho '{json.dumps([{'Config': NODE | config}])}'\n")
        engine.chmod(0o755)
        return restmeter("attach", base, *arguments)

    return run


def written(name):
    return Path("shop-restmeter", name).read_text()


def test_the_image_says_its_command_and_port(attach):
    result = attach()
    assert "traffic only" in result.stderr
    assert "podman build -t shop-restmeter shop-restmeter" in result.stderr
    assert "\nFROM example/shop:1.2\n" in written("Dockerfile")
    assert written("Dockerfile").endswith('"init", "--"]\nCMD ["node", "a.js"]\n')
    settings = json.loads(written("app/settings.json"))
    assert (settings["api"], settings["target"]) == ("shop", "http://localhost:3000")


def test_all_can_be_said_by_hand(attach):
    options = ["--engine", "docker", "--port", "80", "--user", "7:7", "--workdir", "/srv"]
    assert attach(*options, "--", "serve", 'a\n"b"').exit_code == 0
    assert "\nUSER 7:7\nWORKDIR /srv\n" in written("Dockerfile")
    assert written("Dockerfile").endswith('.entry"]\nCMD ["serve", "a\\n\\"b\\""]\n')


def test_any_user_can_read_what_goes_into_the_image(attach):
    before = os.umask(0o077)
    try:
        Path("mine.py").write_text("")
        attach("-s", "mine.py")
    finally:
        os.umask(before)
    assert written("app/addons/1/mine.py") == ""
    assert all(path.stat().st_mode & 0o004 for path in Path("shop-restmeter/app").rglob("*"))


@pytest.mark.parametrize(
    ("options", "config", "message"),
    [
        ([], {"ExposedPorts": {"53/udp": {}}}, "exposes no port"),
        ([], {"ExposedPorts": {"81/tcp": {}, "80/tcp": {}}}, "exposes the ports 80, 81"),
        (["--port", "9090"], {}, "--listen 0.0.0.0:9091"),
        ([], {"Entrypoint": None, "Cmd": None}, "has no command"),
        ([], {"ExposedPorts": 5}, "no description of the image"),
        (["--engine", "docker"], {}, "docker: not installed"),
        ([], {"base": "shop\nUSER 0"}, "BASE_IMAGE is"),
        (["--workdir", "srv"], {}, "--workdir is"),
        (["--out", "."], {}, "is not empty"),
        (["--out", "podman/x"], {}, "cannot write the build context"),
        (["--no-coverage", "--classes", "a.jar"], {}, "leaves no use"),
        (["--jacoco-agent", "podman"], {}, "Add --classes"),
        (["--classes", "a.jar"], {"Cmd": ["-javaagent:/jacoco.jar"]}, "agent of its own"),
        (["--classes", "a.jar", "--jacoco-agent", "podman"], {}, "it is not a jar"),
    ],
)
def test_bad_input_writes_nothing(attach, options, config, message):
    result = attach(*options, **config)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not Path("shop-restmeter").exists()


@pytest.mark.parametrize(
    ("command", "jar"),
    [
        (["java", "-Xmx1g", "-jar", "api.jar", "plugin.jar"], "/app/api.jar"),
        (["java", "-jar", "-Da=b", "/api.war"], "/api.war"),
        (["/bin/sh", "-c", "exec java $OPTS -jar ${HOME}/*.jar"], "/home/*.jar"),
        (["/bin/sh", "-c", "java -jar $UNKNOWN/api.jar"], None),
        (["/bin/sh", "-c", "cd lib && java -jar api.jar"], None),
        (["/bin/sh", "-c", "java -jar migrate.jar && java -jar api.jar"], None),
        (["./start.sh"], None),
    ],
)
def test_the_jar_is_found_but_not_guessed(command, jar):
    assert jar_of(Image(command=command, workdir="/app", environment=["HOME=/home"])) == jar


@pytest.mark.parametrize(
    ("changes", "environment", "message"),
    [
        ({"format": 2}, {}, "it has format 2"),
        ({}, {"RUN": "../1"}, "RUN is '../1'"),
        ({}, {"TIME_BUDGET": "1h"}, "TIME_BUDGET is '1h'"),
        ({"classes": ["no.jar"]}, {}, "--classes naming"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="the entry point is for Linux images")
def test_the_entry_point_refuses_plainly(attach, tmp_path, changes, environment, message):
    attach()
    fixture = FIXTURES / "attach-settings-v1.json"
    settings = json.loads(fixture.read_text()) | {"results": str(tmp_path)} | changes
    Path("shop-restmeter/app/settings.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "proxy_addons.entry", "no-such-api"]
    result = subprocess.run(
        command, cwd="shop-restmeter/app", env=environment, capture_output=True, text=True
    )
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the entry point is for Linux images")
def test_the_entry_point_redacts_and_keeps_the_host(attach, tmp_path):
    key, port = "a key of some length", free_port()
    Path("restmeter.toml").write_text('[anonymize]\nnames = ["shoe"]\n')
    assert attach("--redact", "--keep-host", "--listen", "127.0.0.1:0").exit_code == 0
    settings = json.loads(written("app/settings.json"))
    settings |= {"results": str(tmp_path), "target": f"http://127.0.0.1:{port}"}
    Path("shop-restmeter/app/settings.json").write_text(json.dumps(settings))
    api = f"import os; print(os.environ); os.execv({sys.executable!r}, os.sys.orig_argv[:1] + %r)"
    api %= ["-m", "http.server", "--bind", "127.0.0.1", str(port)]
    with subprocess.Popen(
        [sys.executable, "-m", "proxy_addons.entry", sys.executable, "-c", api],
        cwd="shop-restmeter/app",
        env={"RUN": "1", "RESTMETER_ANONYMIZE_KEY": key},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        proxy = Proxy(process, tmp_path / "shop/unknown/1")
        proxy.call("/?password=hunter2&shoe=forty&pet=cat", method="GET", headers={"Host": "a:1"})
        proxy.stop()
        shown = process.stdout.read()
    (row,) = rows(proxy.out)
    assert [word in row["path"] for word in (b"hunter2", b"forty", b"cat")] == [False, False, True]
    assert b"Host: a:1\r\n" in row["request_headers"]
    assert ("'RUN': '1'" in shown, key in shown) == (True, False)
    assert not (proxy.out / "logs").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="the entry point is for Linux images")
@pytest.mark.parametrize(
    ("options", "environment"),
    [(["--spec", "reflection"], {}), ([], {"RESTMETER_REFLECTION": "1"})],
)
def test_the_entry_point_asks_for_reflection(attach, tmp_path, options, environment):
    assert attach(*options, "--listen", "127.0.0.1:0").exit_code == 0
    settings, port = json.loads(written("app/settings.json")), free_port()
    settings |= {"results": str(tmp_path), "target": f"http://127.0.0.1:{port}"}
    Path("shop-restmeter/app/settings.json").write_text(json.dumps(settings))
    with subprocess.Popen(
        [sys.executable, "-m", "proxy_addons.entry", sys.executable, SERVER, str(port)],
        cwd="shop-restmeter/app",
        env={"RUN": "1", **environment},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        proxy = Proxy(process, tmp_path / "shop/unknown/1")
        proxy.stop()
    assert b"ListItemsRequest" in (proxy.out / "descriptors.binpb").read_bytes()
    assert rows(proxy.out) == []
