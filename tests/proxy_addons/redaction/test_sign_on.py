"""The values of a single sign-on go wherever they travel, and ordinary codes and states stay."""

import base64
import json
from urllib.parse import quote

import pytest

from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.secret_names import is_secret
from restmeter.proxy_addons.redaction.text import Scrubber, is_masked

RANDOM = "SplxlOBeZQQYbYS6WxSbIA"  # the code in RFC 6749's examples
UUID = "7f3c1a52-9b0e-4d6a-8c21-5e4f0a9d7b13"
NAMES = """
    SAMLRequest SAMLResponse SAMLart RelayState Signature code_verifier code_challenge device_code
    user_code client_assertion id_token_hint login_hint logout_hint session_state auth_req_id
    oauth_token oauth_token_secret oauth_verifier oauth_signature oauth_nonce oauth_consumer_key
    pgt pgtId pgtIou logoutRequest wresult wctx
""".split()  # noqa: SIM905
BY_LOOK = [
    *((name, RANDOM) for name in ("code", "state", "nonce", "ticket", "assertion")),
    ("code", "4/0AX4XfWh-k2Lq9_vTz7mB1"),
    ("code", "a1b2c3d4e5f601234567"),
    ("code", f"{UUID}.{UUID}"),
    ("ticket", "ST-1856339-aA5Yuvrxzpv8"),
    ("ticket", "ST-1-abc123"),
]


def redacted(path="/", header="", body="", rules=None):
    row = Row(0, None, b"POST", path.encode(), f"{header}\r\n".encode(), body.encode())
    row = Redactor(Scrubber(rules or Rules(), b"key"))(row)
    return row.path.decode(), row.request_headers.decode().strip(), row.request_body.decode()


def carriers(name, value):
    pair = f"{name}={quote(value, '')}"
    url = f"https://app.example/a?b=1&{pair}"
    part = f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n--b--'
    return [
        {"path": f"/a?{pair}"},
        {"path": f"/a?next={quote('/b?redirect_uri=' + quote(url, ''), '')}"},
        {"header": f"Location: https://app.example/a#{pair}&b=1"},
        {"header": f"Referer: {url}"},
        {"body": f"b=1&{pair}"},
        {"body": json.dumps({"a": [{name: value}]})},
        {"body": json.dumps({"url": url}).replace("&", r"\u0026")},
        {"body": f"<a><{name}>{value}</{name}></a>"},
        {"body": f'<form><input type="hidden" name="{name}" value="{value}"/></form>'},
        {"body": f"<form><INPUT value='{value}' NAME='{name}'></form>"},
        {"body": f'<a href="{url.replace("&", "&amp;")}">Go</a>'},
        {"header": "Content-Type: multipart/form-data; boundary=b", "body": part},
    ]


@pytest.mark.parametrize(("name", "value"), [*((name, "Zq7x") for name in NAMES), *BY_LOOK])
def test_a_value_goes_wherever_it_travels(name, value):
    for carrier in carriers(name, value):
        text = " ".join(redacted(**carrier))
        assert value[-6:] not in text, carrier
        assert is_masked(text)


@pytest.mark.parametrize(
    "carrier",
    [
        {"path": "/a?code=Zq7x12&state=s1"},
        {"path": "/oauth/callback?code=Zq7x12"},
        {"path": f"/a?code={UUID}"},
        {"body": "grant_type=authorization_code&code=Zq"},
        {"body": '{"code": "Zq", "grant_type": "authorization_code"}'},
        {"body": '{"code": "Zq7x12", "redirectUri": "https://app.example"}'},
        {"header": "Location: /a?code=Zq7x12&session_state=1"},
        {"header": "WWW-Authenticate: Negotiate oRQwEqADCgEAoQsGCSqGSIZq3EgECAg=="},
        {"header": "Proxy-Authenticate: NTLM TlRMTVNTUAACAAAAZq"},
        {"header": "Authorization: NTLM Zq"},
        {"header": 'Authorization: OAuth realm="a", oauth_nonce="Zq", oauth_token="Zq"'},
        {"body": "<cas:a><cas:user>Zq</cas:user><cas:proxyTicket>Zq</cas:proxyTicket></cas:a>"},
        {"body": "<saml:Subject><saml:NameID>Zq</saml:NameID></saml:Subject>"},
        {"body": '<a xmlns="urn:oasis:names:tc:SAML:2.0"><AttributeValue>Zq</AttributeValue></a>'},
        {"body": json.dumps({"a": base64.b64encode(b"<samlp:Response/> ").decode() + "Zq"})},
    ],
)
def test_what_stands_around_a_value_gives_it_away(carrier):
    text = " ".join(redacted(**carrier))
    assert "Zq" not in text
    assert UUID not in text


@pytest.mark.parametrize(
    "value",
    """
    404 US en-GB open E11000 ORA-00942 AADSTS50011 access_denied ERR_TOO_BIG_FOR_US_NOW SUMMER2024
    NoSuchKeyInThisBucket auth/invalid-email SKU-2024-000123-XL InvalidParameterValue.Malformed
    PROJ-1234 40012345 InvalidBase64Encoding S3AccessDeniedFault DBProxyNotFoundFault
    """.split(),  # noqa: SIM905
)
def test_an_ordinary_code_or_state_stays(value):
    path = f"/a?code={value}&state={value}&ticket={value}"
    body = json.dumps(
        {"code": value, "state": value, "error": {"code": UUID}, "assertion": "a > 1"}
    )
    assert redacted(path, f"Location: {path}", body) == (path, f"Location: {path}", body)
    assert redacted(body=f"<a><Code>{value}</Code></a>")[2] == f"<a><Code>{value}</Code></a>"


def test_what_describes_a_sign_on_stays():
    path = (
        "/oauth/authorize?response_type=code&code_challenge_method=S256&token_type_hint=a&SigAlg=b"
    )
    assert redacted(path, "WWW-Authenticate: Negotiate")[:2] == (
        path,
        "WWW-Authenticate: Negotiate",
    )


def test_a_code_beside_an_ordinary_client_stays():
    kept = "/lessons?code=math101", "", '{"client_id": 7, "code": "inv-2024-001", "state": "paid"}'
    assert redacted(*kept) == kept


def test_the_user_can_keep_a_code():
    kept = f"/a?code={RANDOM}", f"Location: /a?code={RANDOM}", json.dumps({"code": RANDOM})
    assert redacted(*kept, rules=Rules(keep=["code"])) == kept


def test_only_what_lets_someone_in_is_left_out_of_reproducers():
    assert all(map(is_secret, ["SAMLResponse", "wresult", "client_assertion", "oauth_verifier"]))
    assert not any(map(is_secret, ["code", "state", "RelayState", "userCode", "login_hint"]))
