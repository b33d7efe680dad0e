"""One cause gives one signature, and another cause another."""

import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from trace_samples import DOTNET, GO, JAVA, NODE, PYTHON

from restmeter.faults.signatures import VERSION, FailedCall, identify
from restmeter.faults.signatures.signing import former_signature

STATE = "IllegalStateException: Order … has no lines"
FRAME = "shop.Orders.total (Orders.java:41)"
THROWN = "java.lang.IllegalStateException: Order 17 has no lines"
SPRING = {"timestamp": "2026-01-02T03:04:05Z", "status": 500, "error": "Internal Server Error"}
TYPED = SPRING | {"exception": THROWN.split(":")[0], "message": "Order 17 has no lines"}
TOMCAT = (
    "<html><head><title>HTTP Status 500</title><style>b {color:red}</style></head><body>"
    "<p><b>Message</b> Request processing failed: {}</p><p><b>Description</b> The server "
    "encountered an unexpected condition that prevented it from fulfilling the request.</p>"
).replace("{}", THROWN)
DJANGO = (
    "<html><head><title>KeyError\n   at /orders/17</title></head><body>"
    '<pre class="exception_value">&#x27;total&#x27;</pre><textarea>{}</textarea>'
)
WHITELABEL = (
    "<html><body><h1>Whitelabel Error Page</h1><p>This application has no explicit mapping for "
    "/error, so you are seeing this as a fallback.</p><div id='created'>Fri Jan 02 03:04:05 UTC "
    "2026</div><div>There was an unexpected error (type=Internal Server Error, status=500).</div>"
)


def fault(body, path="/orders/17", sent=None, operation="GET /orders/{id}", status=500):
    text = body if isinstance(body, str) else json.dumps(body)
    return identify(FailedCall("GET", path, status, text, json.dumps(sent), b"", operation))


@pytest.mark.parametrize(
    ("body", "description", "frame"),
    [
        (TYPED, STATE, None),
        (TYPED | {"trace": JAVA}, STATE, FRAME),
        (json.dumps(TYPED | {"trace": JAVA})[:-9], STATE, FRAME),
        (JAVA, STATE, FRAME),
        (THROWN, STATE, None),
        (TOMCAT, STATE, None),
        (f"{TOMCAT}<p><b>Exception</b></p><pre>{JAVA}</pre>", STATE, FRAME),
        (f"<table><tr><th>MESSAGE:</th><td>{THROWN}</td></tr></table>", STATE, None),
        (f"{WHITELABEL}<div>Order 17 has no lines</div>", "Order … has no lines", None),
        ({"error": {"code": 13, "message": "Disk 2 is full"}}, "Disk … is full", None),
        ({"errors": [{"detail": "Disk 2 is full", "id": "x"}]}, "Disk … is full", None),
        ({"oops": "Disk 2 is full", "requestId": "abc"}, "Disk … is full", None),
        ("<p>Disk 2 is full</p><footer>Powered by Shop</footer>", "Disk … is full", None),
        ('<svg><path d="M1"/></svg><p>Disk 2 is full</p>', "Disk … is full", None),
        ("<error><path>/a</path><text>Disk 2 is full</text></error>", "Disk … is full", None),
        (
            {"type": "https://shop.test/no-stock", "title": "Sold out", "detail": "Only 3 left"},
            "no-stock: Only … left",
            None,
        ),
        (PYTHON, "KeyError: 'total'", "total (/app/orders.py:41)"),
        (DJANGO.format(html.escape(PYTHON)), "KeyError: 'total'", "total (/app/orders.py:41)"),
        (
            "<pre>" + NODE.replace("\n    ", "<br> &nbsp; &nbsp;") + "</pre>",
            "TypeError: Cannot read properties of undefined (reading 'total')",
            "total (/app/orders.js:41)",
        ),
        (
            GO,
            "panic: runtime error: index out of range […] with length …",
            "main.(*Shop).total (/app/orders.go:41)",
        ),
        (
            DOTNET,
            "InvalidOperationException: Sequence contains no elements",
            "Shop.Orders.Total (/app/Orders.cs:41)",
        ),
    ],
)
def test_each_kind_of_body_is_understood(body, description, frame):
    assert fault(body)[1:] == (description, frame)


@pytest.mark.parametrize("body", [TYPED, SPRING, SPRING | {"message": "Order 17 has no lines"}])
def test_the_time_and_the_path_change_nothing(body):
    assert fault(body) == fault(body | {"timestamp": "later", "path": "/orders/x"})


def test_a_trace_changes_nothing_even_where_only_it_names_the_type():
    body = SPRING | {"message": "Order 17 has no lines"}
    assert fault(body).signature == fault(body | {"trace": JAVA}).signature


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Internal Server Error",
        SPRING | {"message": "No message available", "path": "/orders/17"},
        {"type": "about:blank", "title": "An error occurred while processing your request."},
        WHITELABEL,
        "<html><h1>502 Bad Gateway</h1><hr><center>openresty/1.2</center></html>",
    ],
)
def test_the_operation_and_the_status_stand_in_for_a_body_that_says_nothing(body):
    assert fault(body).description == "500 from GET /orders/{id}"
    assert fault(body).signature == fault(body, operation=None).signature
    others = fault(body, status=503), fault(body, operation="GET /pets")
    assert fault(body).signature not in {other.signature for other in others}


@pytest.mark.parametrize(
    "template",
    ['For input string: "{}"', "Text '{}' could not be parsed", "Cannot sort by: {}"],
)
@given(st.text(st.characters(codec="utf-8"), max_size=30).filter(lambda v: v == v.strip()))
def test_whatever_was_sent_is_masked(template, value):
    expected = fault({"message": template.format("7")}).signature
    body = {"message": template.format(value)}
    assert fault(body, sent={"a": [value]}).signature == expected
    assert fault(body, path=f"/orders/1?q={quote(value)}").signature == expected


@pytest.mark.parametrize(
    ("one", "other", "sent"),
    [
        ("User alice is locked", "User 12 is locked", "alice"),
        ("No enum constant a.Sort.YEAR", "No enum constant a.Sort.", "year"),
        ("because it is null", "because it is null", "null"),
        ('because "i" is null', 'because "i" is null', "limit"),
        ("Unknown field 'colour'", "Unknown field '?'", {"colour": 1}),
        ("Lock abcdefab-abcd-abcd-abcd-abcdefabcdef held", "Lock 9f3c held", None),
        ("Expired Mon Jan 05 10:00:00 CET 2026", "Expired 2026-02-01T00:00:00.5+01:00", None),
        ("Stale shop.Order@abcdefa", "Stale shop.Order@1b2c", None),
    ],
)
def test_one_cause(one, other, sent):
    assert fault(one, sent=sent).signature == fault(other).signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'name'", "KeyError: 'email'"),
        ("Column 'name' cannot be null", "Column 'email' cannot be null"),
        ("limit must be positive", "offset must be positive"),
        ("KeyError: 'status'", "KeyError: 'type'"),
        ("TypeError: bad size", "ValueError: bad size"),
        ("订单不存在", "数据库错误"),
    ],
)
def test_two_causes(one, other):
    request = {"path": "/orders/1?limit=1&offset=2", "sent": {"name": None, "email": None}}
    assert fault(one, **request).signature != fault(other, **request).signature


def test_a_key_error_is_one_fault_whichever_id_is_missing():
    found = {fault({"exception": "KeyError", "message": key}) for key in ("3", "41", "'a7'")}
    assert [each.description for each in found] == ["KeyError 500 from GET /orders/{id}"]


def test_stored_signatures_stay_valid_until_the_version_is_raised():
    assert (VERSION, fault(TYPED).signature, fault("").signature) == (
        2,
        "02786ea41f66",
        "1488892acaec",
    )


@pytest.mark.parametrize(
    "piece",
    ["[", '{"a":', "<", "<style", "<id>", "a.", "'", ': "', "&#1", "1", "\n at ", "AError: ", " "],
)
def test_a_huge_repetitive_body_is_signed(piece):
    text = piece * (200_000 // len(piece))
    for body in (text, f"<p>{text}", {"message": f"{text}\ud800"}):
        assert len(fault(body, path=f"/{text}", sent=[piece, text]).description.encode()) < 5000


def test_tomcats_frames_have_no_at():
    page = f"<html><body><p><b>Exception</b></p><pre>{THROWN}\n{{}}</pre></body></html>"
    traced = fault(page.format("\tshop.Orders.total(Orders.java:41)\n"))
    assert traced.signature == fault(page.format("")).signature
    assert "Orders.java:41" in str(traced.frame)


@pytest.mark.parametrize(
    "message", ["Cannot find owner {}", "SyntaxError: Unexpected token {} in JSON at position 0"]
)
def test_an_echo_of_one_character(message):
    assert len({fault(message.format(c), f"/orders?q={c}").signature for c in "xé-"}) == 1


@pytest.mark.parametrize("value", ["x", "a", "é", "null", "true", "None", "NaN", "undefined", "-"])
def test_a_slight_echo_in_the_middle_of_a_message_changes_nothing(value):
    said = "SyntaxError: Cannot convert {} to a BigInt"
    expected = fault(said.format("abc"), "/orders/abc").signature
    assert fault(said.format(value), f"/orders/{quote(value)}").signature == expected


def test_version_1_signatures_can_still_be_computed():
    """These ids were printed by the release that had version 1."""
    calls = [
        FailedCall("GET", f"/orders/{value}", 500, f"Cannot convert {value} to a BigInt")
        for value in ("abc", "x")
    ]
    assert list(map(former_signature, calls)) == ["94f5f2bcab82", "e619f75db0b5"]
