"""One rule says what a secret is, and everything that shows or stores requests follows it."""

import json

import pytest
from builders import Request, restmeter, rows, write_run

from restmeter.faults.reproducers import curl_line
from restmeter.proxy_addons.redaction.secret_names import identifies_user, is_secret, is_sensitive
from restmeter.proxy_addons.redaction.shared_text import without_secrets

SECRETS = """
    password passwordConfirm password2 new_password pwd pwdRepeat passcode otp totp PIN pinCode
    user[password] client_secret secretAnswer apiKey X-Api-Key refresh_token tokenString jwt cvv
    csrf sessionId private-key cardNumber recoveryCodes privateKeyPem newpwd api_key_v2 pinNumber
    authorizationHeader private_key_data jwtAssertion cvvCode passwordmd5 oauth userjwt asyncToken
    apiKeyProd API_KEY_STRIPE access_token_prod otpInput cvvInput cipher_key aesKey hmac_key
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret(name):
    assert is_secret(name)
    assert is_sensitive(name)


@pytest.mark.parametrize(
    "name", ["email", "firstName", "X-Forwarded-For", "nextPageToken", "max_tokens", "sessions"]
)
def test_what_only_anonymize_hides(name):
    assert (is_secret(name), is_sensitive(name)) == (False, True)


@pytest.mark.parametrize(
    "name",
    ["", "name", "spin", "bypass", "author", "secretary", "token_type", "passwordChangedAt", "key"],
)
def test_a_plain_name(name):
    assert not is_sensitive(name)


@pytest.mark.parametrize("name", ["otp_enabled", "apiKeyName", "refresh_token_expires_in"])
def test_a_name_that_only_describes_a_key(name):
    assert not is_sensitive(name)


@pytest.mark.parametrize(
    ("name", "place", "expected"),
    [
        ("X-Auth-Token", "header", True),
        ("X-Upload-Token", "header", False),
        ("accessToken", "response", True),
        ("secret", "response", False),
        ("X-Continuation-Token", "header", False),
        ("access_token", "query", True),
        ("token", "query", False),
        ("JSESSIONID", "cookie", True),
        ("theme", "cookie", False),
    ],
)
def test_what_tells_users_apart(name, place, expected):
    assert identifies_user(name, place) == expected


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json", '{"otp": 917364, "a": 1}'),
        ("application/json", '{"credentials": {"a": ["917364"]}, "a": 1}'),
        ("application/json", '[{"name": "pwd", "value": "917364"}, {"a": 1}]'),
        ("application/json", '{"a": 1, "passcode": "917364'),
        ("application/x-www-form-urlencoded", "user%5Bpwd%5D=917364&a=1"),
        ("text/plain", "pin=917364&a=1"),
        ("text/xml", '<a otp="917364"><pwd><![CDATA[917364]]></pwd></a>'),
        (
            "multipart/form-data; boundary=b",
            '--b\r\nContent-Disposition: form-data; name="pwd"\r\nContent-Type: text/plain\r\n'
            "\r\n917364\r\n--b--",
        ),
    ],
)
def test_a_reproducer_hides_a_secret_in_any_body(kind, body):
    line = curl_line(b"POST", b"/?a=1", f"Content-Type: {kind}\r\n".encode(), body.encode())
    assert "917364" not in line
    assert "$API_" in line


def test_secrets_in_text_that_is_escaped_or_has_no_names():
    text = r'{"echo": "{\"otp\": \"917364\"}", "db": "postgres://app:hunter2@db/x", "id": 7}'
    assert without_secrets(text, "X") == text.replace("917364", "X").replace("hunter2", "X")


def test_no_command_shows_or_stores_one(tmp_path):
    values = {name: f"Zq{number:02}x" for number, name in enumerate([*SECRETS, "door"])}
    schema = {"type": "object", "properties": {"door": {"type": "string", "format": "password"}}}
    body = {"content": {"application/json": {"schema": schema}}}
    spec = {"openapi": "3.0.3", "paths": {"/users": {"post": {"requestBody": body}}}}
    sent = {
        "request_body": json.dumps(values | {"nick": "Rex"}),
        "request_headers": "Content-Type: application/json\r\n",
    }
    leak = json.dumps({"message": "no such table", "otp": "Zq-own", "pwd": "Zq-too"})
    requests = [
        Request(0, "POST /users", 201, **sent),
        Request(1, "POST /users", 500, leak, **sent),
    ]
    run, out = write_run(tmp_path, requests, spec=spec), tmp_path / "out"
    out.mkdir()
    for command in (
        ["report", "-o", out / "report.html"],
        ["gate", "--save-baseline", out / "baseline.json"],
        ["generate", "-o", out / "suite.yaml"],
        ["faults", "-o", out / "faults.json"],
    ):
        assert restmeter(*command, run).exit_code == 0
    assert [file.name for file in out.iterdir() if "Zq" in file.read_text()] == []
    assert '"nick": "Rex"' in rows("faults", run)[0]["curl"]
    assert restmeter("anonymize", run, "-o", tmp_path / "copy").exit_code == 0
    assert "Zq" not in str(rows("sql", tmp_path / "copy", "from interactions"))


@pytest.mark.parametrize(
    "body",
    [
        b'{"max_tokens": -1, "session": {"title": "Keynote", "rooms": [-4]}, "pinColor": "red"}',
        b"<talk><session><title>Keynote</title></session></talk>",
    ],
)
def test_a_reproducer_keeps_what_may_have_set_the_fault_off(body):
    assert body.decode() in curl_line(b"POST", b"/", b"", body)


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Basic dXZq9pwYXNz failed",
        "password: changezq for user sa",
        "password={noop}Zq9",
        "password=[Zq9]",
        "password=ab(cd)Zq9",
        "sent BEARER Zq9",
        "oops <password>Zq9",
        "jwt-eyJhbGci.eyJZq9.c2ln",
    ],
)
def test_text_that_is_committed_gets_no_benefit_of_the_doubt(text):
    assert "zq" not in without_secrets(text, "X").lower()


def test_a_secret_that_is_echoed_or_in_a_query_stays_out(tmp_path):
    failed = Request(0, "POST /pets?pwd=Zq1&a=1", 500, "Insert failed for row (918273, 5)")
    run = write_run(tmp_path, [failed._replace(request_body='{"otp": 918273}')])
    assert restmeter("gate", run, "--save-baseline", tmp_path / "baseline.json").exit_code == 0
    assert "row (REDACTED, 5)" in (tmp_path / "baseline.json").read_text()
    assert "POST /pets?pwd=***&a=1" in rows("faults", run, "--by", "bucket")[0].values()


def test_a_suite_holds_nothing_that_may_be_one(tmp_path):
    names = ["tokenId", "secretId", "token_type", "apikeyprod", "pinEntry", "authorizationFor"]
    sent = {name: f"Zq{name}" for name in names} | {"tokens": {"a": "Zq1"}, "pageToken": "p2"}
    kind = "Content-Type: application/json\r\n"
    requests = [
        Request(0, "POST /pets", 201, request_body=json.dumps(sent), request_headers=kind),
        Request(1, "POST /pets", 201, request_body="<a><tokenId>Zq2</tokenId></a>"),
    ]
    suite = tmp_path / "suite.yaml"
    assert restmeter("generate", write_run(tmp_path, requests), "-o", suite).exit_code == 0
    assert "Zq" not in suite.read_text()
    assert "pageToken: p2" in suite.read_text()
