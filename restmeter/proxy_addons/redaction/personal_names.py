"""Which names hold personal data. Only anonymised copies and redacted recordings leave it out.

The names follow OpenID Connect's claims, SCIM, FHIR, HTML's autocomplete and payment APIs.
"""

from __future__ import annotations

import re
from functools import lru_cache

from .names import QUALIFIERS, Names, words_of

_NUMBER = "(?:number|num|no|nr|id)"
_PEOPLE = (
    "person|customer|contact|patient|employee|student|member|guest|passenger|driver|owner"
    "|holder|recipient|receiver|sender|buyer|payer|payee|beneficiary|applicant|individual|author"
    "|committer|spouse|mothers?|fathers?|guardian|billing|shipping|card|cc"
)
_PLACES = "address|billing|shipping|mailing|delivery|home|residence|birth"
# By kind, of which the first that fits counts. The kind decides what stands in for a value.
_KINDS = {
    "phone": Names(
        "tel|mobile|fax|msisdn",
        f"(?:phone|telecom|(?:phone|mobile|fax|cell|contact|whatsapp){_NUMBER})s?"
        "|^tel(?:national|local)|cellular(?:number|no)",
    ),
    "email": Names("mail|upn", "email(?:address(?:es)?|s)?|userprincipalname"),
    "network": Names(
        "ipv?s?|imei|imsi|idfa|iccid",
        "(?:^ip|ipv?|mac|remote|client)addr(?:ess(?:es)?)?|forwarded(?:for)?s?"
        "|(?:real|client|connecting|remote|user|source|login)ips?|envoyexternaladdress"
        "|vieweraddress",
    ),
    "birth": Names(
        "dob|bday|born|birth",
        "birth(?:date|day|month|year|time)(?:time)?s?|(?:date|day|month|year)of(?:birth|death)"
        "|deathdate|deceaseddate(?:time)?|born(?:on|at)",
        f"{QUALIFIERS}|day|month|year|date",
    ),
    "name": Names(
        "[fl]name|initials",
        "(?:first|last|sur|full|given|family|middle|maiden|fore|nick|display|legal|real|birth"
        f"|preferred|additional|formatted|{_PEOPLE})(?:details)?names?"
        "|nameon(?:card|account)|(?:card|account|policy)holder|preferredusername|patronymic"
        "|name(?:first|last|given|family|middle|formatted)|^name(?:text|kana|kanji)"
        "|honorific(?:prefix|suffix)|emergencycontacts?|nextofkin",
        f"{QUALIFIERS}|kana|kanji|aliases",
    ),
    "document": Names(
        "nino|cpf|ssn|tin|itin|mrn|nric|curp|pesel|bsn|dni|aadhaa?r|passports?",
        f"(?:national|tax|taxpayer|vat|government|citizen|voter|personal){_NUMBER}s?"
        "|(?:identity|identification|^id|nationalid|personalid|taxid|idcard|document|passport"
        "|insurance|socialsecurity|nhs|medicare|medicalrecord|licen[cs]e|^dl|^pan|^sin|aadhaa?r)"
        "(?:number|num|no|nr)s?|passportid|(?:national|tax)identifier|socialsecurity|idcard"
        "|driv(?:ers?|ing)licen[cs]e(?:id)?s?|(?:licen[cs]e|number)plate|platenumber|fiscalcode"
        "|^identifiervalue|(?:employe[er]|renter|state)idnumber|employeenumber",
        f"{QUALIFIERS}|full|secondary|data",
    ),
    "bank": Names(
        "bic|bban|bsb|clabe|pan|ibans",
        "(?:routing|transit|bsb|^cc|acct|bankaccount)(?:number|num|no)s?|sortcode|swift(?:code|bic)"
        "|biccode|bankaccounts?|accountnum|cardnum|cccsc|lastfour|account(?:number)?mask"
        "|(?:cc|card)exp(?:iry|iration)?(?:date|month|year)?",
    ),
    "position": Names(
        "lat|lng|lon|latlng|latlon|latlong|coords?|geo|gps",
        "latitude|longitude|coordinates|geo(?:location|point|hash|position)",
    ),
    "address": Names(
        "addr|street|zip|city|town|locality",
        "address(?:es)?|addr(?:ess)?(?:lines?|level)|street(?:name|number|no|line)|housen(?:umber|o)"
        f"|(?:post|postal|zip)code|pobox|placeofbirth|birthplace|hometown|apartmentn(?:umber|o)"
        f"|(?:{_PLACES})(?:street|city|zip|state|province|county|district)",
        f"{QUALIFIERS}|kana|kanji|one|two",
    ),
    "trait": Names("gender|sex|ethnicity|religion|nationality|salary", "maritalstatus|bloodtype"),
}
# Digits are no part of a name's words, but these are nothing without them.
_WITH_DIGITS = {"bank": re.compile(r"last_?4$", re.I), "address": re.compile(r"\bline_?[123]$")}
_SWITCH_WORDS = "is|has|use|show|require|allow|enable|collect|include|max|min|num|total"
# These end as a personal name does, and belong to a machine or say yes or no.
_IMPERSONAL = re.compile(
    rf"(?:^(?:{_SWITCH_WORDS}) .*"
    r"|\b(?:server|host|bind|listen|base|proxy|endpoint|service|broker|memory|web|contract|network)"
    r" addr(?:ess(?:es)?)?|\b(?:sec ch ua|is) mobile|\bcontent zip)$"
)
# These are personal only with a value that is no setting, count or cell of a table.
_SWITCH = re.compile(rf"(?:{_SWITCH_WORDS}) (.*)")
_CELL = re.compile(rf"(?:(?:{_PEOPLE}|user|home|work|personal) )?cell")


@lru_cache(maxsize=4096)
def personal_kind(name: str) -> str:
    """The kind of personal data under a name, such as `birth` or `address`. Empty if none."""
    if _IMPERSONAL.search(" ".join(words_of(name))):
        return ""
    kinds = [kind for kind, names in _KINDS.items() if name in names]
    kinds += [kind for kind, ending in _WITH_DIGITS.items() if ending.search(name)]
    return kinds[0] if kinds else ""


@lru_cache(maxsize=4096)
def doubtful_name(name: str) -> str:
    """The personal name that `use_phone` or `cell` may stand for. Empty if there is none."""
    words = " ".join(words_of(name))
    if found := _SWITCH.fullmatch(words):
        is_doubtful = personal_kind(found[1]) in ("phone", "email", "name", "birth", "network")
        return found[1] if is_doubtful else ""
    return "phone" if _CELL.fullmatch(words) else ""
