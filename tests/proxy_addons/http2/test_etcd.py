"""A real etcd, whose server and client are written with grpc-go."""

import json
import re
import subprocess
from collections import Counter
from urllib.request import ProxyHandler, build_opener

import needs
import pytest
from grpc_harness import etcd_server, etcdctl
from proxy_harness import recording, rows, wait_for

from restmeter.proxy_addons.grpc_calls import code_name, grpc_status, is_grpc

pytestmark = pytest.mark.slow

_HANDLED = re.compile(
    r'grpc_server_handled_total{grpc_code="(\w+)",grpc_method="(\w+)",grpc_service="(.+?)".*} (\d+)'
)
TRANSACTION = 'value("a") = "1"\n\nput b 2\nget a\n\nput b 3\n\n'


def fetch(url, body=None):
    with build_opener(ProxyHandler({})).open(url, body) as answer:
        return answer.read().decode()


def handled(url):
    """etcd's own count of the calls that it has ended, by method and status."""
    found = _HANDLED.findall(fetch(f"{url}/metrics"))
    return Counter(
        {
            (f"/{service}/{method}", re.sub("(?<=[a-z])(?=[A-Z])", "_", code).upper()): int(count)
            for code, method, service, count in found
        }
    )


def work(url, snapshot):
    """What etcdctl says of each command, but for the ids and times that differ between runs."""
    lease = etcdctl(url, "lease", "grant", "600").stdout.split()[1]
    results = [
        etcdctl(url, "put", "a", "1"),
        etcdctl(url, "put", "large", input="x" * 1_000_000),
        etcdctl(url, "put", "too-large", input="x" * 1_800_000),
        etcdctl(url, "put", "leased", "1", "--lease", lease),
        etcdctl(url, "put", "leased", "1", "--lease", "1234"),
        etcdctl(url, "txn", input=TRANSACTION),
        etcdctl(url, "get", "", "--prefix"),
        etcdctl(url, "get", "a", "--rev", "999"),
        etcdctl(url, "lease", "revoke", lease),
        etcdctl(url, "snapshot", "save", snapshot),
    ]
    assert snapshot.stat().st_size > 1_000_000
    return [
        (r.returncode, r.stdout.replace(lease, "ID"), re.findall("(?m)^Error: .*", r.stderr))
        for r in results
    ]


def test_etcdctl_gets_the_same_and_the_counts_are_etcds_own(tmp_path):
    with etcd_server(tmp_path / "direct") as url:
        expected = work(url, tmp_path / "snapshot")
    with etcd_server(tmp_path / "etcd") as url, recording(url, tmp_path / "run") as proxy:
        before = handled(url)
        assert work(proxy.url, tmp_path / "snapshot") == expected
        counted = handled(url) - before
    logged = rows(proxy.out)
    assert {row["outcome"] for row in logged} == {"answered"}
    assert counted == Counter(
        (row["path"].decode(), code_name(grpc_status(row["response_headers"]))) for row in logged
    )
    assert Counter(row["status"] for row in logged) == {200: 8, 400: 2, 404: 1}


def test_a_watch_over_tls_sees_what_is_put_through_the_rest_gateway(tmp_path):
    with etcd_server(tmp_path / "etcd") as url, recording(url, tmp_path / "run") as proxy:
        secure = ["--endpoints", f"https://localhost:{proxy.port}", "--cacert", "run/proxy.pem"]
        command = [needs.program("etcdctl"), *secure, "watch", "a"]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as watch:
            try:
                proxy.await_row("/etcdserverpb.Watch/Watch")
                put = json.dumps({"key": "YQ==", "value": "MQ=="}).encode()
                assert json.loads(fetch(f"{proxy.url}/v3/kv/put", put))["header"]["revision"] == "2"
                assert [watch.stdout.readline() for _ in range(3)] == ["PUT\n", "a\n", "1\n"]
            finally:
                watch.kill()
        wait_for(lambda: "client" in proxy.row("/etcdserverpb.Watch/Watch")["error"])
    assert [
        (is_grpc(r["request_headers"]), r["outcome"], r["status"]) for r in rows(proxy.out)
    ] == [
        (True, "cut", 200),
        (False, "answered", 200),
    ]
