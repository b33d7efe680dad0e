"""Messages that are shown still explain, and hold no secret."""

import json

import pytest
from builders import Request, restmeter, rows, write_run

MAGIC = {"type": "object", "properties": {"magic": {"type": "string", "format": "password"}}}
SPEC = {
    "openapi": "3.0.3",
    "paths": {
        "/a": {"post": {"requestBody": {"content": {"application/json": {"schema": MAGIC}}}}}
    },
    "components": {"securitySchemes": {"k": {"type": "apiKey", "in": "query", "name": "appid"}}},
}
SENT = {"nick": "Rex", "password": ['Zq"é 1'], "otp": 55443322, "magic": "Zq2x", "pwd": "null"}
HEADERS = "Authorization: Bearer Zq-token\r\nCookie: theme=dark; sid=Zq-sid\r\n"


def run_with(folder, answer):
    request = Request(0, "POST /a?appid=Zq%2Fkey&n=1", 500, answer, "", json.dumps(SENT), HEADERS)
    return write_run(folder, [request], spec=SPEC)


def messages(run):
    return [
        rows(*words, run)[0]["message"] for words in (["operations"], ["faults", "--by=bucket"])
    ]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (
            '[{"loc": ["body", "otp"], "input": 55443322}]',
            '[{"loc": ["body", "otp"], "input": ***}]',
        ),
        (json.dumps({"input": SENT["password"]}), '{"input": ["***"]}'),
        ("field 'magic': rejected value [Zq2x]", "field 'magic': rejected value [***]"),
        ("No Zq/key, Zq-token or Zq-sid for Rex", "No ***, *** or *** for Rex"),
        ('{"db": {"pwd": "Zq-own"}, "magic": "Zq3"}', '{"db": {"pwd": "***"}, "magic": "***"}'),
        ("cut short at Zq-to", "cut short at ***"),
    ],
)
def test_a_secret_is_masked(tmp_path, answer, shown):
    assert messages(run_with(tmp_path, answer)) == [shown, shown]


@pytest.mark.parametrize(
    "answer",
    [
        "password: must not be null",
        "Invalid token: Expired. Authorization: Required",
        "no Session: the owning session was closed. Unexpected token: * near line 1",
        '{"password": ["This field is required."], "theme": "dark"}',
    ],
)
def test_an_explanation_stays(tmp_path, answer):
    assert messages(run_with(tmp_path, answer)) == [answer, answer]


def test_a_bucket_masks_the_key_that_the_specification_declares(tmp_path):
    [bucket] = rows("faults", "--by=bucket", run_with(tmp_path, "oops"))
    assert bucket["request"] == "POST /a?appid=***&n=1"


def test_the_report_masks_the_secret_of_the_request_that_got_the_message(tmp_path):
    requests = [
        Request(at, "POST /a", 422, f"{sent} is too short", request_body=f'{{"pwd": "{sent}"}}')
        for at, sent in enumerate(["Zq-rare", "Zq-usual", "Zq-usual"])
    ]
    page = tmp_path / "report.html"
    assert restmeter("report", write_run(tmp_path, requests, spec=SPEC), "-o", page).exit_code == 0
    assert "*** is too short" in page.read_text()
    assert "Zq" not in page.read_text()
