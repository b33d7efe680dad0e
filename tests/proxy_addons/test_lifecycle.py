"""Starting, stopping, killing and continuing a recording."""

import errno
import http.client
import json
import os
import resource
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from mitmproxy import certs
from proxy_harness import PATIENCE, Api, command, manifest, read_until, recording, rows, wait_for

from restmeter import proxy_addons
from restmeter.ingest.facts import RunInfo
from restmeter.ingest.traffic.recorded import read_info


@pytest.fixture
def api():
    with Api() as api:
        yield api


def outcomes(folder):
    return [(row["path"].decode(), row["outcome"], row["status"]) for row in rows(folder)]


def refusal(arguments):
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return " ".join(result.stderr.split())


def test_a_killed_recording_is_continued_and_then_stopped(api, tmp_path):
    with recording(api.url, tmp_path, "--name", "a/t/1", "--budget", "2m") as proxy:
        proxy.call("/chunked")
        with proxy.send(b"GET /sse/1 HTTP/1.1\r\n\r\n") as client:
            read_until(client, b"first")
            assert "another recording" in refusal(command(api.url, tmp_path))
            proxy.kill()
    assert read_info(tmp_path) == RunInfo("a", "t", "1", budget_s=120)
    before, started = rows(tmp_path), manifest(tmp_path)["started_at"]

    with (
        recording(api.url, tmp_path) as proxy,
        proxy.send(b"GET /sse/2 HTTP/1.1\r\n\r\n") as stream,
        proxy.send(b"GET /hang HTTP/1.1\r\n\r\n"),
    ):
        read_until(stream, b"first")
        wait_for(lambda: api.has_seen("/hang"))
        status, output = proxy.stop()
    assert (status, output.splitlines()) == (
        0,
        [f"Recorded 2 requests. Next: restmeter metrics {tmp_path}"],
    )
    assert outcomes(tmp_path) == [
        ("/chunked", "answered", 200),
        ("/sse/1", "cut", 200),
        ("/sse/2", "cut", 200),
        ("/hang", "unfinished", None),
    ]
    assert rows(tmp_path)[:2] == before
    assert rows(tmp_path)[2]["response_body"] == b"first"
    assert read_info(tmp_path) == RunInfo("a", "t", "1", budget_s=120, ending="stopped")
    assert manifest(tmp_path)["started_at"] == started
    assert {file.suffix for file in (tmp_path / "interactions").iterdir()} == {".parquet"}


def test_an_api_that_is_down_then_up_then_silent(tmp_path):
    with Api(listening=False) as api, recording(api.url, tmp_path, "--timeout", "3s") as proxy:
        client = proxy.client()

        def status(path):
            client.request("GET", path)
            with client.getresponse() as response:
                response.read()
                return response.status

        assert status("/early") == 502
        api.start()
        assert [status("/late"), status("/hang")] == [200, 504]
        assert proxy.stop()[0] == 0
    assert outcomes(tmp_path) == [
        ("/early", "refused", None),
        ("/late", "answered", 200),
        ("/hang", "timeout", None),
    ]


# Lets the kernel take 5,000 bytes of each journal, as a disk that fills up does.
FILL_DISK = f"""
from restmeter.proxy_addons import log

class Full(log.FileIO):
    def write(self, data):
        if self.tell() >= 5000:
            raise OSError({errno.ENOSPC}, {os.strerror(errno.ENOSPC)!r})
        return super().write(data[: 5000 - self.tell()])

log.FileIO = Full
"""


@pytest.mark.parametrize(
    ("ending", "cause"), [("disk-full", errno.ENOSPC), ("write-failed", errno.EFBIG)]
)
def test_a_failed_write_stops_the_recording_and_keeps_every_answer(
    api, tmp_path, monkeypatch, ending, cause
):
    # Under the size limit, a late import would leave a cut .pyc that breaks every later process.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    if cause == errno.EFBIG and not hasattr(resource, "prlimit"):
        pytest.skip("needs prlimit")
    (tmp_path / "fill.py").write_text(FILL_DISK if cause == errno.ENOSPC else "")
    out, answered = tmp_path / "run", []

    def call_until_refused():
        for n in range(100):
            assert proxy.call(f"/{n}", b"x" * 200)[0] == 200
            answered.append((f"/{n}", "answered", 200))

    with recording(api.url, out, "-s", tmp_path / "fill.py") as proxy:
        if cause == errno.EFBIG:
            resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (5000, 5000))
        with pytest.raises((http.client.HTTPException, ConnectionError)):
            call_until_refused()
        status, output = proxy.ended()
    assert status == 2, output
    assert f"cannot write to {out}: {os.strerror(cause)}" in " ".join(output.split())
    assert "Traceback" not in output
    assert outcomes(out) == answered != []
    assert read_info(out).ending == ending


def test_https_targets_are_verified_unless_told_otherwise(tmp_path):
    key, authority = certs.create_ca("test", "test", 2048)
    names = [certs.x509.IPAddress(certs.ipaddress.ip_address("127.0.0.1"))]
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "ca.pem").write_bytes(authority.public_bytes(pem))
    (tmp_path / "api.pem").write_bytes(
        private + certs.dummy_cert(key, authority, "api", names).to_pem()
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "api.pem")
    with Api(tls) as api:
        for options in [], ["--insecure"], ["--ca-file", tmp_path / "ca.pem"]:
            with recording(api.url, tmp_path / "run", *options) as proxy:
                proxy.call("/")
    logged = rows(tmp_path / "run")
    assert [row["outcome"] for row in logged] == ["refused", "answered", "answered"]
    assert "verify failed" in logged[0]["error"]


def test_a_failed_start_leaves_no_run(api, tmp_path):
    out, addon = tmp_path / "run", tmp_path / "addon.py"
    taken = f"127.0.0.1:{api.server_port}"
    with Api(listening=False) as other:
        message = refusal(command(other.url, out, "--listen", taken))
    assert f"cannot listen on {taken}: Address already in use" in message
    addon.write_text("\nimport not_installed\n")
    message = refusal(command(api.url, out, "-s", addon))
    assert f"{addon}, line 2: ModuleNotFoundError" in message
    assert not out.exists()


def test_a_copy_of_the_addons_needs_only_the_standard_library_to_write(tmp_path):
    shutil.copytree(Path(proxy_addons.__file__).parent, tmp_path / "copied")
    program = (
        "from pathlib import Path; from copied import folder, journal, log\n"
        "run = folder.RunFolder(Path('run'), {}); rows = log.Log(run.path)\n"
        "rows.append(journal.Row(1, path=b'/a', outcome='refused')); rows.close()"
    )
    subprocess.run([sys.executable, "-E", "-S", "-c", program], cwd=tmp_path, check=True)
    assert [file.suffix for file in (tmp_path / "run/interactions").iterdir()] == [".journal"]
    assert outcomes(tmp_path / "run") == [("/a", "refused", None)]


def test_every_request_of_schemathesis_that_was_answered_survives_sigkill(api, tmp_path):
    text = {"type": "string"}
    operation = {
        "parameters": [
            {"name": "id", "in": "path", "required": True, "schema": text},
            {"name": "q", "in": "query", "schema": text},
            {"name": "X-Note", "in": "header", "schema": text},
        ],
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"200": {"description": ""}},
    }
    paths = {f"/{kind}/{{id}}": {"post": operation} for kind in ("echo", "chunked")}
    spec = {"openapi": "3.0.3", "info": {"title": "t", "version": "1"}, "paths": paths}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    tool = [Path(sys.executable).with_name("schemathesis"), "run", "spec.json", "--seed", "1"]
    tool += ["--max-examples", "25", "--checks", "not_a_server_error"]
    with recording(api.url, tmp_path / "run") as proxy:
        subprocess.run(
            [*tool, "--url", proxy.url], cwd=tmp_path, capture_output=True, timeout=5 * PATIENCE
        )
        proxy.kill()
    logged = [
        (row["method"].decode(), row["path"].decode(), row["request_body"])
        for row in rows(tmp_path / "run")
        if row["outcome"] == "answered"
    ]
    assert len(api.seen) >= 50
    assert logged == api.seen
