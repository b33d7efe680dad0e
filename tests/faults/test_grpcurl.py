"""A call's reproducer, run by a real shell and grpcurl."""

import json
import os
import subprocess
from base64 import b64encode

import needs
import pytest
from grpc_harness import SHOP_PROTO, TOKEN, etcd_server, etcdctl, shop_server
from grpc_runs import GRPC, call, m, write_calls

from restmeter import Study
from restmeter.faults.reproducers import curl_line, variables_of
from restmeter.faults.request_secrets import RequestSecrets

ODD = "it's $(touch x) `x` \\ %s \x7f\n\0 lämp 😀"


@pytest.fixture(scope="module")
def shop():
    needs.program("grpcurl")
    with shop_server() as server:
        yield server.url


def run(line, url, folder, **variables):
    variables |= {"PATH": os.environ["PATH"], "GRPC_ADDRESS": url.removeprefix("http://")}
    return subprocess.run(
        ["sh", "-c", line], env=variables, cwd=folder, capture_output=True, text=True
    )


def line_for(method, value, headers=b""):
    return curl_line(
        b"POST", method.encode(), GRPC + b"te: trailers\r\n" + headers, json.dumps(value).encode()
    )


def test_a_fault_has_a_grpcurl_line_without_its_secrets_or_none_without_descriptors(tmp_path):
    headers = b"authorization: Bearer abc123def\r\ngrpc-timeout: 1S\r\nx-tenant: 7\r\n"
    sent = m.LoginRequest(username="ada", password="hunter2-horse")
    run = write_calls(tmp_path / "1", [call("Shop/Login", sent, code=13, headers=headers)])
    with Study(run, spec=SHOP_PROTO) as study:
        (line,) = study.faults(by="cause")["curl"]
    assert variables_of(line) == ["API_AUTHORIZATION", "API_PASSWORD"]
    assert line.partition(" && ")[2].partition(" #")[0] == (
        "grpcurl -plaintext $GRPCURL_FLAGS -H 'authorization: '\"$API_AUTHORIZATION\" "
        """-H 'x-tenant: 7' -d '{"password": "'"$API_PASSWORD"'", "username": "ada"}' """
        "\"${GRPC_ADDRESS:-127.0.0.1:50051}\" 'shop.v1.Shop/Login'"
    )
    with Study(run) as study:
        assert study.faults(by="cause")["curl"][0].startswith("# no grpcurl line")


def test_bytes_that_hold_a_secret_are_a_variable_and_the_error_does_not_show_it(tmp_path):
    item = m.Item(name="bookshelvesandlamps", photo=b'{"password": "hunter2-horse"}')
    row = call("Shop/CreateItem", m.CreateItemRequest(item=item), code=13, says="no hunter2-horse")
    with Study(write_calls(tmp_path / "1", [row]), spec=SHOP_PROTO) as study:
        (fault,) = study.faults(by="cause").to_dicts()
    assert variables_of(fault["curl"]) == ["API_BASE64_WITH_PASSWORD"]
    assert item.name in fault["curl"]
    assert "hunter2" not in fault["response"] + fault["message"]


def test_a_secret_is_found_among_other_bytes_and_in_binary_metadata():
    first, second = (b64encode(b'\xc8\0\0\0{"%s": "hunter2"}' % n) for n in (b"password", b"token"))
    line = line_for("/a.B/C", {"raw": [first.decode()]}, b"trace-bin: %s\r\n" % second)
    assert variables_of(line) == ["API_BASE64_WITH_TOKEN", "API_BASE64_WITH_PASSWORD"]


def test_bytes_under_a_secret_name_are_masked_where_the_error_quotes_them_decoded():
    first, second, plain = (b64encode(text).decode() for text in (b"otters-77", b"pw-31x", b"few"))
    inputs = [
        {"name": name, "contents": {"bytes_contents": [data]}}
        for name, data in (("password", first), ("text", plain))
    ]
    sent = {"inputs": inputs, "secret": second}
    line = line_for("/a.B/C", sent)
    assert [data in line for data in (first, second, plain)] == [False, False, True]
    secrets = RequestSecrets(b"/a.B/C", GRPC, json.dumps(sent).encode())
    assert secrets.masked("bad: otters-77, pw-31x, few") == "bad: ***, ***, few"


def test_a_rest_request_that_only_has_grpcs_content_type_keeps_its_curl_line():
    assert curl_line(b"POST", b"/api/pets", GRPC, b"{}").startswith("curl ")


@pytest.mark.slow
@pytest.mark.parametrize("name", [ODD, ODD * 2000], ids=["odd", "long"])
def test_any_text_arrives_as_it_was_logged(shop, tmp_path, name):
    line = line_for("/shop.v1.Shop/CreateItem", {"item": {"name": name}})
    assert line.isascii()
    assert line.isprintable()
    (tmp_path / "line").write_text(line)
    assert json.loads(run(". ./line", shop, tmp_path).stdout)["name"] == name
    assert [file.name for file in tmp_path.iterdir()] == ["line"]


@pytest.mark.slow
@pytest.mark.parametrize("count", [0, 2])
def test_a_stream_sends_each_of_its_messages(shop, tmp_path, count):
    line = line_for("/shop.v1.Shop/Import", [{"item": {"name": "a"}}] * count)
    assert json.loads(run(line, shop, tmp_path).stdout).get("items", 0) == count


@pytest.mark.slow
def test_credentials_come_from_their_variable(shop, tmp_path):
    line = line_for("/shop.v1.Shop/WhoAmI", {}, b"authorization: Bearer old\r\n")
    assert "set API_AUTHORIZATION" in run(line, shop, tmp_path).stderr
    assert "ada" in run(line, shop, tmp_path, API_AUTHORIZATION=f"Bearer {TOKEN}").stdout


@pytest.mark.slow
def test_a_server_without_reflection_takes_the_flags_that_the_line_names(shop, tmp_path):
    line = line_for("/etcdserverpb.KV/Put", {"key": "YQ==", "value": "Yg=="})
    assert line.endswith("GRPCURL_FLAGS=-proto=FILE or -protoset=FILE")
    with etcd_server(tmp_path) as url:
        run(line, url, SHOP_PROTO.parent, GRPCURL_FLAGS="-proto=etcd.proto")
        assert etcdctl(url, "get", "a").stdout == "a\nb\n"
