import base64
import gzip
import html
import json
from urllib.parse import quote

import brotli
import pyarrow.parquet as pq
import pytest
import zstandard
from builders import Request, restmeter, rows, write_run

from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.text import Scrubber, is_masked

ODD = 'Zq"<é>/ &+Zq1'  # every planted secret holds Zq, or is in NUMBERS
NUMBERS = ["4111111111111111", "4111 1111", "555 0100", "918273"]
BASIC = base64.b64encode(b"ann:Zq-basic-2").decode()
TRACE = "java.lang.IllegalStateException: x\n\tat com.shop.Cart.total(Cart.java:7)"
HINT = {"type": "string", "format": "password", "example": "Zq-example"}
SPEC = {
    "openapi": "3.0.3",
    "paths": {"/login": {"post": {}}, "/reset/{token}.json": {"get": {}}, "/u/{id}": {"get": {}}},
    "components": {"schemas": {"Login": {"properties": {"hint": HINT}}}},
}
FORM = (
    b'--b\r\nContent-Disposition: form-data; name="password"\r\n\r\nZq part\r\n'
    b'--b\r\nContent-Disposition: form-data; name="f"\r\n\r\n\x89\xff\0Zq\r\n--b--\r\n'
)
BODIES = [
    ("", '{"a": [{"pin": 918273, "pin": "Zq"}], "hint": "Zq3", "badge": "Zq4", "secret": "Zq cu'),
    ("", json.dumps({"inner": json.dumps({"credentials": {"a": ["Zq5"]}})})),
    ("", "{'password': 'Zq 6', api_key: Zq7}"),
    ("", "user%5Bpassword%5D=Zq+8&note=Zq%40example.org"),
    ("", '<a token="Zq9"><n:Password><![CDATA[Zq<]]></n:Password><i name="pwd" value="Zq"/></a>'),
    ("", "Call +1 202 555 0100, pay 4111 1111 1111 1111 or 4111111111111111, see Zq-0042."),
    ("Content-Type: multipart/form-data; boundary=b", FORM),
    ("Content-Type: text/plain; charset=utf-16", '{"token": "Zq10"}'.encode("utf-16")),
    ("Content-Encoding: gzip", gzip.compress(b'{"token": "Zq11"}')),
    ("Content-Encoding: br", brotli.compress(b'{"token": "Zq12"}')),
    ("Content-Encoding: zstd", zstandard.compress(b'{"token": "Zq13"}')),
    ("", b"\x89PNG\xff\0Zq"),
]
REQUESTS = [
    Request(0, "GET /u/1", 500, f"{TRACE} {html.escape(ODD)} {quote(quote(ODD))} Zq-basic-2"),
    Request(
        1,
        "POST /login",
        200,
        '{"token": "Zq-token-1", "name": "Rex"}',
        "Set-Cookie: s=Zq-cookie; Path=/\r\nLocation: /u/Zq-token-1\r\n",
        json.dumps({"password": ODD}),
        f"Authorization: Basic {BASIC}\r\nCookie: a=Zq; b=Zq\r\n",
    ),
    Request(2, "GET /reset/Zq.json?key=1&otp=Zq", 500, json.dumps({"error": f"No {ODD}"})),
    Request(3, "GET /u/Zq-token-1", 200, request_headers="Authorization: Bearer Zq-token-1\r\n"),
    *(Request(4, "POST /login", 400, "", "", body, f"{head}\r\n") for head, body in BODIES),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("anonymize")
    write_run(root / "in", REQUESTS, {-1: 2, 3: 5}, spec=SPEC)
    rules = root / "rules.toml"
    rules.write_text("[anonymize]\nnames = ['badge']\npatterns = ['Zq-\\d{4}']")
    result = restmeter("anonymize", root / "in", "-o", root / "out", "--config", rules)
    assert result.exit_code == 0, result.stderr
    return root


def test_no_planted_secret_survives(root):
    for path in filter(lambda path: path.is_file(), (root / "out").rglob("*")):
        content = pq.read_table(path).to_pylist() if path.suffix == ".parquet" else path.read_text()
        for line in content if isinstance(content, list) else [content]:
            for secret in ["Zq", "Z\\x00q", BASIC, *NUMBERS]:
                assert secret not in str(line)


def test_the_metrics_stay(root):
    assert rows("metrics", root / "out") == rows("metrics", root / "in")


def test_equal_values_stay_equal_and_the_rest_stays(root):
    found = rows("sql", root / "out", "from interactions order by seq")
    answer = json.loads(found[1]["response_text"])
    assert is_masked(answer["token"])
    assert answer["name"] == "Rex"
    assert found[3]["path"] == f"/u/{answer['token']}"
    assert f"Bearer {answer['token']}" in found[3]["request_headers"]
    assert found[0]["response_text"].startswith(TRACE)
    assert all(is_masked(row["request_text"]) for row in found[4:-1])
    assert found[-1]["request_body"] is None


@pytest.mark.parametrize("rule", ["names = 1", "patterns = ['(']", "nmes = []"])
def test_bad_rules_are_refused(root, tmp_path, rule):
    (rules := tmp_path / "rules.toml").write_text(f"[anonymize]\n{rule}")
    result = restmeter("anonymize", root / "in", "-o", tmp_path / "out", "--config", rules)
    assert result.exit_code == 2
    assert "[anonymize]" in result.stderr


def test_a_log_without_times_gets_none(tmp_path):
    (tmp_path / "1-request.txt").write_text("GET /a?token=Zq HTTP/1.1\nHost: api\n\n")
    (tmp_path / "1-response.txt").write_text("HTTP/1.1 200 OK\n\n")
    assert restmeter("anonymize", tmp_path, "-o", tmp_path / "out", "--mask").exit_code == 0
    found = rows("sql", tmp_path / "out", "select started_at, path, status from interactions")
    assert found == [{"started_at": None, "path": "/a?token=***", "status": 200}]


def test_a_failure_drops_the_content_and_keeps_the_row():
    redactor = Redactor(Scrubber(Rules(), None), paths=lambda *_: 1 / 0)
    row = redactor(Row(1.0, 2.0, b"GET", b"/Zq", b"A: Zq", b"Zq", status=200, seq=7))
    assert (row.method, row.status, row.seq) == (b"GET", 200, 7)
    assert "Zq" not in str(row)


def test_the_copy_finds_its_specification_under_any_title(tmp_path):
    run = write_run(tmp_path, name="Blog API/fuzzer/1")
    assert restmeter("anonymize", run, "-o", tmp_path / "copy").exit_code == 0
    (row,) = rows("metrics", tmp_path / "copy")
    assert (row["api"], row["operations_covered"]) == ("Blog API", 3)
