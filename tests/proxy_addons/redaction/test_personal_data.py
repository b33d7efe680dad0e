"""Personal data goes under its usual names, and what replaces it has its type."""

import ipaddress
import json
import random
from datetime import date, datetime

import pytest

from restmeter.proxy_addons.redaction.bodies import redact_form
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.secret_names import is_secret, is_sensitive, may_be_secret
from restmeter.proxy_addons.redaction.text import Scrubber

PERSONAL = """
    dob date_of_birth birth_date birthday bday_year place_of_birth national_id tax_id vat_number
    id_number passport drivers_license driver_licence_no license_plate nhs_number first_name surname
    middle_name maiden_name nickname display_name customer_name account_holder_name name_on_card
    address billing_address address_line_1 address2 street street_address house_number city zip
    zip_code postal_code postcode shipping_state ip ip_address client_ip last_login_ip remote_addr
    ipv4 mac_address x_forwarded_for forwarded true_client_ip lat lng latitude longitude coordinates
    routing_number sort_code bic swift_code bank_account cc_number cc_exp last4 gender fax telephone
""".split()  # noqa: SIM905
ORDINARY = """
    name id code state country status location title description file_name host_name class_name
    tag_name user_name capacity velocity tooltip membership gzip flat platform line long license
    family first last number server_address bind_address address_type ip_version has_address tax
    tax_rate company_id order_number phone_type document_id swift expand translate birth_rate
""".split()  # noqa: SIM905


def spellings(name):
    pascal = name.title().replace("_", "")
    return name, name.upper(), name.replace("_", "-"), pascal, pascal[0].lower() + pascal[1:]


def scrubbed(text, key=b"key", **rules):
    return Scrubber(Rules(**rules), key).text(text)


def replaced(document, key=b"key"):
    return json.loads(scrubbed(json.dumps(document), key))


def test_personal_names_count_in_any_spelling_and_only_for_anonymize():
    names = [each for name in PERSONAL for each in spellings(name)]
    assert [name for name in names if not is_sensitive(name)] == []
    assert [name for name in names if is_secret(name) or may_be_secret(name)] == []


def test_ordinary_names_do_not():
    assert [each for name in ORDINARY for each in spellings(name) if is_sensitive(each)] == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": {"givenName": "Zq", "formatted": "Zq", "first": "Zq"}, "id": "stays"}',
        '{"name": [{"use": "stays", "text": "Zq", "family": "Zq", "given": ["Zq", "Zq"]}]}',
        '{"telecom": [{"system": "stays", "value": "Zq"}], "identifier": [{"value": "Zq"}]}',
        '{"address": {"id": "stays", "line": ["Zq"], "state": "Zq", "country": "stays"}}',
        '{"billing_details": {"name": "Zq"}, "card": {"number": "Zq", "brand": "stays"}}',
        '{"passport": {"id": "Zq", "type": "stays"}, "pet": {"name": "stays"}}',
        '{"address": {"session": {"id": "Zq"}}, "credentials": {"type": "Zq"}, "a": "stays"}',
        '[{"field": "city", "rejectedValue": "Zq", "message": "stays"}]',
        '{"errors": {"city": ["This stays is required."]}, "lastName": "Zq Blank"}',
        '{"a": "stays", "dob": "Zq", "address": {"street": "Zq cut',
        '<p dob="Zq"><address><line>Zq</line><type>stays</type></address><a>stays</a></p>',
        '<name><use value="stays"/><given value="Zq"/></name><birthDate value="Zq"/>',
        '<p><n:city><![CDATA[Zq]]></n:city><input name="dob" value="Zq"><b>stays</b></p>',
        '<address line="1 Zq Street" type="stays"><a href="Zq" class="stays"/></address>',
        "Cannot save Owner(id=stays, address=12 Zq Street, city=New Zq)",
    ],
)
def test_nested_data_goes_and_what_describes_it_stays(text):
    new = scrubbed(text)
    assert "Zq" not in new
    assert new.count("stays") == text.count("stays")


def test_nested_fields_of_a_form():
    form = "a%5Baddress%5D%5Bline%5D=Zq&address[country]=stays&name.first=Zq&addresses[0].x=Zq"
    new = redact_form(Scrubber(Rules(), b"key"), form)
    assert ("Zq" in new, "stays" in new) == (False, True)


def test_replacements_keep_the_type_and_are_valid():
    draw = random.Random(1)
    for _ in range(100):
        born = date.fromordinal(draw.randrange(700_000, 738_000))
        old = {
            "dob": born.isoformat(),
            "birthDate": f"{born}T10:20:30Z",
            "birthday": f"{born:%d/%m/%Y}",
            "lat": round(draw.uniform(-90, 90), 6),
            "lng": draw.randint(-180, 180),
            "zip": draw.randrange(10_000, 99_999),
            "phone": draw.randrange(10**9, 2**31),
            "ip": str(ipaddress.IPv4Address(draw.getrandbits(31))),
            "ipv6": str(ipaddress.IPv6Address(draw.getrandbits(128))),
            "birth_month": born.month,
            "email": "ann@mail.example",
        }
        new = replaced(old)
        assert [k for k in old if new[k] == old[k] or type(new[k]) is not type(old[k])] == []
        assert date.fromisoformat(new["dob"]) == datetime.fromisoformat(new["dob"]).date()
        assert 1900 <= datetime.fromisoformat(new["birthDate"]).year <= 1909
        assert date(*map(int, reversed(new["birthday"].split("/")))).year <= 1909
        assert max(abs(new["lat"]), abs(new["lng"])) < 90
        assert (len(str(new["zip"])), new["phone"] < 2**31) == (5, True)
        assert ipaddress.IPv4Address(new["ip"]).is_reserved
        assert new["ipv6"].startswith("2001:db8:")
        assert 1 <= new["birth_month"] <= 12
        assert new["email"].endswith("@example.com")


def test_an_echo_gets_the_same_replacement():
    new = replaced({"dob": "1980-02-03", "lat": 51.523767, "a": "1980-02-03 at 51.523767"})
    assert new["a"] == f"{new['dob']} at {new['lat']}"


@pytest.mark.parametrize("name", ["Li", "Bob", "李明"])
def test_a_short_name_is_followed_within_its_exchange(name):
    new = replaced({"surname": name, "a": f"No {name}, Lion"})
    assert new["a"] == f"No {new['surname']}, Lion"


def test_each_address_of_a_proxy_chain_is_replaced():
    scrubber = Scrubber(Rules(), b"key")
    first, second = scrubber.field("X-Forwarded-For", "203.0.113.7, 127.0.0.1").split(", ")
    assert ipaddress.ip_address(second).is_reserved
    assert scrubber.field("Forwarded", "for=203.0.113.7;proto=http") == f"for={first};proto=http"
    assert scrubber.field("Host", "127.0.0.1:80") == "127.0.0.1:80"
    assert "Zq" not in scrubber.field("Forwarded", "for=203.0.113.7;host=Zq")


def test_masks_say_nothing_of_the_value():
    old = {"dob": "1980-02-03", "lat": 51.5, "ip": "203.0.113.7", "pin": 1234}
    assert replaced(old, None) == {"dob": "***", "lat": 0, "ip": "***", "pin": "***"}


def test_the_user_can_keep_personal_fields():
    text = '{"city": "York", "address": {"line": "High Street"}}'
    assert scrubbed(text, keep=["city", "address"]) == text
