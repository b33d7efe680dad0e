"""Every recorder redacts by settings that have been through JSON."""

import json
import subprocess
import sys

import pytest
from places import ROOT

from restmeter.anonymize.live import redaction_settings
from restmeter.proxy_addons.folder import RecordingError
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.recording import RecordingRedactor
from restmeter.proxy_addons.redaction.text import MASKED

KEY = "a key that is long enough"
PATHS = [
    "/reset/{token}.json",
    "/reset/help.json",
    "/u/{id}",
    "/v/{secret+}",
    "/n/{pageToken}",
    "/w/{pin}At{id}",
    "/k?token=list",
    "/k?token=make",
    "/lone?k=Zq39fjq82L",
]
SPEC = {
    "openapi": "3.0.3",
    "servers": [{"url": "/api"}],
    "paths": {path: {"get": {}} for path in PATHS},
    "components": {"securitySchemes": {"a": {"type": "apiKey", "in": "query", "name": "k"}}},
}
RULES = """
[anonymize]
names = ["badge"]
patterns = ['CUST-\\d+']
keep = ["pageToken"]
[api.shop]
spec = "openapi.json"
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESTMETER_ANONYMIZE_KEY", KEY)
    (tmp_path / "openapi.json").write_text(json.dumps(SPEC))
    (tmp_path / "restmeter.toml").write_text(RULES)
    return json.loads(json.dumps(redaction_settings(None)))


def redacted(settings, path):
    return RecordingRedactor(settings)(Row(0, method=b"GET", path=path.encode())).path.decode()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/api/reset/Zq.json", "/api/reset/#.json"),
        ("//Reset/Zq.JSON/", "//Reset/#.JSON/"),
        ("/reset/help.json", "/reset/help.json"),
        ("/u/7?k=Zq&badge=Zq&a=CUST-1&b=1", "/u/7?k=#&badge=#&a=#&b=1"),
        ("/u/ann%40example.org", "/u/#@example.com"),
        ("/u;jsessionid=Zq/7", "/u;jsessionid=#/7"),
        ("/reset/Zq.json;jsessionid=Zq;v=1", "/reset/#.json;jsessionid=#;v=1"),
        ("/w/ZqAtZq", "/w/#At#"),
        ("/k?token=list&pwd=list", "/k?token=list&pwd=#"),
        ("/lone?k=Zq39fjq82L&a=Zq39fjq82L", "/lone?k=#&a=#"),
        ("/v/a/b/c", "/v/#/#/#"),
        ("/n/CUST-1", "/n/CUST-1"),
    ],
)
def test_the_rules_and_the_specification_arrive(settings, path, expected):
    assert MASKED.sub("#", redacted(settings, path)) == expected


def test_the_key_comes_from_the_environment_and_is_not_in_the_settings(settings, monkeypatch):
    assert KEY not in json.dumps(settings)
    assert redacted({}, "/?pwd=Zq") == redacted(settings, "/?pwd=Zq")
    monkeypatch.delenv("RESTMETER_ANONYMIZE_KEY")
    assert redacted({}, "/?pwd=Zq") != redacted({}, "/?pwd=Zq")
    monkeypatch.setenv("RESTMETER_ANONYMIZE_KEY", "short")
    with pytest.raises(RecordingError, match="under 16 characters"):
        RecordingRedactor({})


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([], "expected an object"),
        ({"nmes": []}, "there is no `nmes`"),
        ({"names": "badge"}, "`names` must be a list"),
        ({"patterns": ["a", "("]}, "pattern 2"),
        ({"paths": ["/a"]}, "`paths` is not"),
    ],
)
def test_bad_settings_are_refused(bad, cause):
    with pytest.raises(RecordingError, match=f"rules.json: .*{cause}"):
        RecordingRedactor(bad, "rules.json")


def test_it_needs_only_the_standard_library():
    code = (
        "from proxy_addons.redaction.recording import RecordingRedactor, Row;"
        "print(RecordingRedactor({})(Row(0, path=b'/?pwd=Zq')).path.decode())"
    )
    command = [sys.executable, "-S", "-c", code]
    assert subprocess.check_output(command, cwd=ROOT / "restmeter").startswith(b"/?pwd=anon_")
