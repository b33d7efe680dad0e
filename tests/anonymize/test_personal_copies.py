"""A copy loses sign-on values and personal data, and keeps its operations and its faults."""

import json

import pyarrow.parquet as pq
import pytest
from builders import restmeter
from places import ROOT

from restmeter.anonymize.specifications import redact_document
from restmeter.faults.signatures.signing import FailedCall, identify
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.text import Scrubber, is_masked


def copied_rows(case, out):
    result = restmeter("anonymize", ROOT / "tests/cases/misread" / case / "t.har", "-o", out)
    assert result.exit_code == 0, result.stderr
    (segment,) = out.rglob("*.parquet")
    return pq.read_table(segment).to_pylist()


def test_a_saml_response_and_a_code_are_replaced(tmp_path):
    posted, called_back = copied_rows("saml-oauth-code", tmp_path / "out")
    assert posted["request_body"].startswith(b"SAMLResponse=anon_")
    code, state = called_back["path"].decode().split("&")
    assert (is_masked(code), state) == (True, "state=s1")


def test_all_but_the_bare_name_is_replaced(tmp_path):
    har = json.loads((ROOT / "tests/cases/misread/personal-data/t.har").read_text())
    old = json.loads(har["log"]["entries"][0]["request"]["postData"]["text"])
    (row,) = copied_rows("personal-data", tmp_path / "out")
    new = json.loads(row["request_body"])
    assert [key for key in old if new[key] == old[key]] == ["name"]
    assert list(map(type, new.values())) == list(map(type, old.values()))


def test_a_specification_s_example_keeps_its_type():
    document = {"properties": {"latitude": {"type": "number", "example": 51.523767}}}
    example = redact_document(document, Scrubber(Rules(), b"key"))["properties"]["latitude"][
        "example"
    ]
    assert isinstance(example, float)
    assert example != 51.523767


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({"lastName": "Li"}, "Cannot save Li today"),
        ({"city": "New York", "lat": 51.523767}, "No route from New York at 51.523767"),
        ({"city": "value"}, "The value is too long"),
        ({"dob": "1980-02-03", "ip": "203.0.113.7"}, "Bad pair 1980-02-03/203.0.113.7"),
        ({}, "Duplicate entry ann@mail.example for key"),
        ({}, "java.net.BindException: Cannot assign requested address: connect"),
        ({}, "could not execute [update owners set address=?,city=$1,zip=:zip where id=?]"),
        ({}, "Failed with code=ERR_POOL_EXHAUSTED, state: closed"),
    ],
)
def test_a_fault_keeps_its_signature(sent, message):
    def signature(row):
        texts = row.response_body.decode(), row.request_body.decode()
        return identify(FailedCall("POST", "/a", 500, *texts)).signature

    request, answer = json.dumps(sent).encode(), json.dumps({"message": message}).encode()
    row = Row(0, path=b"/a", request_body=request, response_body=answer)
    assert signature(Redactor(Scrubber(Rules(), b"key"))(row)) == signature(row)
