"""Values that are sensitive, or harmless, by what stands above or beside them.

In each case, every `Zq` and `0770` must go, and every `stays` must stay.
"""

import json

import pytest

from restmeter.proxy_addons.redaction.bodies import redact_body
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.text import MASKED, Scrubber

FORM = "application/x-www-form-urlencoded"
PART = '--b\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
JSON = [
    '{"credentials": {"email": {"id": "Zq"}, "address": {"type": "Zq"}}, "a": "stays"}',
    '{"token": [{"city": "Zq is required", "phone": {"kind": "Zq"}}], "a": "stays"}',
    '{"name": "password", "value": {"address": {"id": "Zq"}}}',
    '{"phones": {"primary": "07700900123", "verified": "Zq", "type": "stays"}}',
    '{"phone": {"id": "07700900123", "status": "on 07700 900124"}}',
    '{"phone": "tel 07700900123 (already verified)", "fullName": "Ann Zq is not here"}',
    '{"email": {"id": "Zq", "description": "Zq", "message": "Dear Zq"}}',
    '{"birthday": {"created": "0770-01-01"}, "use_phone": "07700900123", "show_email": "stays"}',
    '[{"op": "replace", "path": "/password", "value": "Zq"}, {"path": "/a", "value": "stays"}]',
    '{"rule": "password == stays && token === \'Zq\' && pin == 0770"}',
    '{"filter": "password==Zq;a==stays"}',
    '[{"value": "Zq", "path": "/users/0/lastName", "op": "add"}]',
    '[{"value": {"line": "Zq", "type": "stays"}, "op": "add", "path": "/addresses/-"}]',
    '[{"op": "add", "path": "/address/country", "value": "stays"}]',
    '[{"op": "add", "path": "/credentials/0/id", "value": "Zq"}]',
    '[{"op": "add", "path": "/name", "value": {"first": "Zq"}}]',
    '[{"op": "add", "path": "/name", "value": "stays"}, {"path": "/session", "value": "stays"}]',
    '[{"op": "add", "path": "/password", "value": "Zq cut',
    '{"Operations": [{"op": "Replace", "value": "Zq", "path": "name.familyName"}]}',
    '{"op": "add", "path": "phoneNumbers[type eq \\"stays\\"].value", "value": "Zq"}',
    '{"op": "add", "path": "urn:ietf:params:scim:schemas:core:2.0:User:password", "value": "Zq"}',
    '{"errors": [{"value": "Zq", "msg": "stays", "path": "password"}]}',
    '{"oobCode": "Zq1", "stateHandle": "Zq2", "x-functions-key": "Zq3", "handle": "stays"}',
    '{"cell": "Zq", "emergencyContact": {"who": "Zq2"}, "where": {"email_contains": "Zq3"}}',
    '[{"cn": ["Zq1"], "sn": "Zq2", "uid": "stays"}, {"sn": "stays"}, {"cn": "stays"}]',
    '{"name": "Zq1", "given_name": "Zq2", "pet": {"name": "stays"}}',
    '[{"name": "Zq", "sub": "stays", "email": "a@b.test"}, {"name": "stays", "sub": 1}]',
    '{"name": "password", "value": "Zq1", "firstName": "Zq2"}',
]
OTHERS = [
    (FORM, "phone[primary]=07700900123&phone[type]=stays&credentials[email][id]=Zq"),
    (FORM, "last_name__icontains=Zq1&title__icontains=stays&user__email__in=Zq2"),
    (FORM, "q[last_name_cont]=Zq1&q[city_start]=Zq2&q[email_not_eq]=Zq3&session_start=stays"),
    (FORM, "filter[email][eq]=Zq1&filters[password][$eq]=Zq2&lastName.contains=Zq3&opt_in=stays"),
    (FORM, "sn=Zq1&givenName=Zq2&uid=stays"),
    ("text/xml", "<phones><primary>07700900123</primary><type>stays</type></phones>"),
    ("text/xml", '<a><phone primary="07700900123" type="stays"/></a>'),
    ("text/xml", "<credentials><email><id>Zq</id></email></credentials>"),
    ("text/xml", "<cas:attributes><cas:sn>Zq</cas:sn><cas:role>stays</cas:role></cas:attributes>"),
    ("text/xml", '<e><attr name="cn"><value>Zq1</value></attr><attr name="sn" value="Zq2"/></e>'),
    ("text/xml", "<device><sn>stays</sn></device>"),
    ("text/csv", "id,first_name,password\r\nstays,Zq1,Zq2\r\n\r\nstays,,Zq3"),
    ("text/csv", '\ufeff"Note";"Last Name"\n"stays;\n""a""";"Zq;\nZq"\nstays;"Zq cut'),
    ("text/tab-separated-values", "pwd\tnote\nZq1\tstays, a\nZq2\tstays\n"),
    ("multipart/form-data; boundary=b", PART.format("f", '; filename="a.csv"', "a,pwd\nstays,Zq")),
    ("multipart/form-data; boundary=b", PART.format("phone[primary]", "", "07700900123")),
]


def redacted(kind, text, key=b"key", **rules):
    return redact_body(Scrubber(Rules(**rules), key), kind, text.encode()).decode()


@pytest.mark.parametrize(("kind", "text"), [*(("application/json", t) for t in JSON), *OTHERS])
def test_what_goes_and_what_stays(kind, text):
    for key in (b"key", None):
        new = MASKED.sub("#", redacted(kind, text, key))
        assert ("Zq" in new, "0770" in new) == (False, False)
        assert new.count("stays") == text.count("stays")


@pytest.mark.parametrize(
    "document",
    [
        {
            "phone": {
                "primary": True,
                "verified": "yes",
                "id": 17,
                "created": "2020-01-02T03:04:05Z",
            }
        },
        {"address": {"id": "123e4567-e89b-12d3-a456-426614174000", "primary": 1}},
        {"firstName": "The FirstName field is required.", "dob": "Date of birth is invalid"},
        {"city": "size must be between 0 and 65535", "email": "Please enter a valid address"},
        {"cell": "B2", "max_emails": 100, "has_phone": "Y", "tokens_in": 12},
    ],
)
def test_harmless_values_stay(document):
    assert json.loads(redacted("application/json", json.dumps(document))) == document


def test_a_table_keeps_its_layout():
    table = 'a,"pin",b\r\n1,"12,34", x\r\n2,,y\r\n'
    assert redacted("text/csv", table, None) == table.replace("12,34", "***")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (FORM, "city__iexact=York"),
        ("text/csv", "a,city\n1,York"),
        ("application/json", '{"op": "add", "path": "/city", "value": "York"}'),
    ],
)
def test_a_kept_name_is_kept_in_each_place(kind, text):
    assert redacted(kind, text) != text
    assert redacted(kind, text, keep=["city"]) == text
