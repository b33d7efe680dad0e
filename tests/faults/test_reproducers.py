"""Each line is run by the real sh and curl, against a server that keeps the bytes it gets."""

import os
import re
import socketserver
import subprocess
import threading

import needs
import pytest

from restmeter.faults.reproducers import curl_line, variables_of


class Keeper(socketserver.StreamRequestHandler):
    def handle(self):
        line, *headers = iter(self.rfile.readline, b"\r\n")
        size = re.search(rb"Content-Length: (\d+)", b"".join(headers))
        body = self.rfile.read(int(size[1]) if size else 0)
        kept = b"".join(h for h in headers if not h.startswith((b"Host:", b"Content-Length:")))
        self.server.got.append((*line.removesuffix(b" HTTP/1.1\r\n").split(b" ", 1), kept, body))
        self.wfile.write(b"HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n")


@pytest.fixture(scope="module")
def server():
    with socketserver.TCPServer(("127.0.0.1", 0), Keeper) as server:
        server.got = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def send(server, tmp_path):
    needs.program("curl")

    def send(line, **variables):
        assert re.fullmatch("[ -~]+", line)
        (tmp_path / "line.sh").write_text(line)
        url = f"http://127.0.0.1:{server.server_address[1]}"
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "BASE_URL": url} | variables
        subprocess.run(["sh", "line.sh"], cwd=tmp_path, env=env, check=True, timeout=120)
        assert [path.name for path in tmp_path.iterdir()] == ["line.sh"]
        return server.got.pop()

    return send


@pytest.mark.parametrize(
    "sent",
    [
        (b"GET", b"/a/../b//{c,d}?e[1-2]=%zz", b"", b""),
        (b"HEAD", b"/", b"Accept: a/b\r\n", b""),
        (b"POST", b"/", b"", b""),
        (b"GET", b"/", b"Content-Type: text/plain\r\n", b"@line.sh"),
        (b"PUT", b"/';>x;'$(>y)`>z`\"!", b"X-A: '$(>x)\\\r\nX-Empty:\r\n", b"'$(>y)' \\n %s"),
        (b"A'B", b"/a b#c\xff\x1b", b"X-A: caf\xe9 %s\r\n", b"-" + bytes(range(256)) + b"1\n\n"),
        (b"OPTIONS", b"*", b"", b""),
        (b"GET", b"@127.0.0.1/", b"", b""),
        (b"POST", b"/", b"", b"x" * 200_000),
    ],
    ids=range(9),
)
def test_the_same_request_arrives(send, sent):
    assert send(curl_line(*sent)) == sent


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_credentials_become_variables(send, end):
    headers = b"Authorization: Bearer s3cr1\r\nX-Door: s3cr2\r\n"
    sent = (b"POST", b"/a?api_key=s3cr3&b=1", headers, b'{"password": "s3cr4", "c": 1}' + end)
    line = curl_line(*sent, credentials=["X-Door"])
    assert "s3cr" not in line
    variables = {"API_AUTHORIZATION": "Bearer s3cr1", "API_X_DOOR": "s3cr2"}
    assert send(line, **variables, API_KEY="s3cr3", API_PASSWORD="s3cr4") == sent


def test_a_header_never_names_a_file(send):
    assert send(curl_line(b"GET", b"/", b"@line.sh: x\r\n", None)) == (b"GET", b"/", b"", b"")


@pytest.mark.parametrize(
    ("host", "default"), [("127.0.0.1:9", "127.0.0.1:9"), ("shop.test", "localhost:8080")]
)
def test_the_default_address_is_on_this_machine(host, default):
    line = curl_line(b"GET", f"http://{host}/a".encode(), f"Host: {host}\r\n".encode(), None)
    assert f"\"${{BASE_URL:-http://{default}}}\"'/a'" in line
    assert "shop.test" not in line


def test_a_secret_that_is_repeated_under_another_name_becomes_a_variable():
    headers = b"Authorization: Bearer Zq8xWv31kL\r\nX-Note: Zq72mNbvQ0\r\n"
    body = b'{"password": "Zq72mNbvQ0", "secret": "shortword", "name": "shortword"}'
    line = curl_line(b"POST", b"/pets?seed=Zq8xWv31kL", headers, body)
    assert "Zq" not in line
    assert re.findall(r"\$(API_\w+)", line) == [
        *("API_TOKEN", "API_AUTHORIZATION", "API_PASSWORD", "API_PASSWORD", "API_SECRET")
    ]


@pytest.mark.parametrize(
    "body",
    [
        b'[{"op": "replace", "path": "/password", "value": "Zq7"}, {"path": "/a", "value": "ok"}]',
        b'{"Operations": [{"value": "Zq7", "op": "add", "path": "password"}], "note": "ok"}',
        b'{"inputs": [{"name": "password", "datatype": "BYTES", "shape": [1], "data": ["Zq7"]},'
        b' {"name": "text", "datatype": "BYTES", "data": ["ok"]}]}',
    ],
)
def test_a_secret_that_only_the_field_beside_it_names_becomes_a_variable(send, body):
    line = curl_line(b"PATCH", b"/me", b"", body)
    assert ("Zq" in line, variables_of(line)) == (False, ["API_PASSWORD"])
    assert send(line, API_PASSWORD="Zq7")[-1] == body


def test_so_does_one_whose_name_is_declared():
    body = b'[{"op": "replace", "path": "/door7", "value": "Zq7"}]'
    line = curl_line(b"PATCH", b"/me", b"", body, credentials=["door7"])
    assert ("Zq" in line, variables_of(line)) == (False, ["API_DOOR7"])


def with_secrets(count):
    return b"[" + b",".join(b'{"password": "s%d"}' % number for number in range(count)) + b"]"


@pytest.mark.parametrize("shell", ["sh", "bash", "sh -i", "bash --norc -i"])
@pytest.mark.parametrize(
    ("sent", "count"),
    [
        pytest.param((b"GET", b"/", b"Authorization: s1\r\n", None), 1, id="header"),
        pytest.param((b"GET", b"/?api_key=s1&token=s2", b"", None), 2, id="query"),
        pytest.param((b"POST", b"/?token=s", b"", with_secrets(1) + b"\n"), 2, id="piped body"),
        pytest.param((b"GET", b"/\xff?token=s1&a=\xff", b"", None), 1, id="substitution"),
        pytest.param((b"POST", b"/", b"", with_secrets(5)), 5, id="many"),
    ],
)
def test_nothing_is_sent_without_a_variable(server, tmp_path, shell, sent, count):
    needs.program("curl")
    needs.program(shell.split()[0])
    line = curl_line(*sent)
    *others, last = names = variables_of(line)
    assert len(names) == count

    def run(**variables):
        url = f"http://127.0.0.1:{server.server_address[1]}"
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "BASE_URL": url}
        env |= dict.fromkeys(others, "x") | variables
        options = {"capture_output": True, "errors": "replace", "start_new_session": True}
        return subprocess.run(shell.split(), input=line + "\n", env=env, timeout=120, **options)

    for result in (run(), run(**{last: ""})):
        assert server.got == []
        assert result.returncode != 0
        assert re.findall(r"API_\w+", re.search(f"{last}: set (.*)", result.stderr)[1]) == names
    assert run(**{last: "x"}).returncode == 0
    assert server.got.pop()


def test_a_guard_grows_in_step_with_the_secrets():
    few, many = (curl_line(b"POST", b"/", b"", with_secrets(count)) for count in (200, 2000))
    assert len(variables_of(many)) == 2000
    assert len(many) < 11 * len(few)


def test_only_the_variables_that_are_sent_are_needed():
    fake = b'\n: "${API_FAKE:?set API_FAKE}" && '
    plain = curl_line(b"POST", b"/", b"Proxy-Authorization: s1\r\n", fake.strip())
    assert plain.startswith("curl ")
    assert variables_of(plain) == variables_of(curl_line(b"POST", b"/", b"", fake)) == []
    lines = [plain, *(curl_line(b"POST", b"/?%s=s" % k, b"", fake) for k in (b"token", b"secret"))]
    assert variables_of("\n".join(lines * 2)) == ["API_TOKEN", "API_SECRET"]
