"""The screen, the memo, the sieve and the hints must never change what a row becomes."""

import gzip
import html
import json
import random
import re
import tracemalloc
from base64 import b64encode
from urllib.parse import quote

import pytest

from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction import named_values, rules
from restmeter.proxy_addons.redaction.echoes import Echoes
from restmeter.proxy_addons.redaction.memo import Memo
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.screening import DOUBT, Screen
from restmeter.proxy_addons.redaction.sieve import Sieve
from restmeter.proxy_addons.redaction.text import Scrubber

# One for each branch of the built-in patterns.
SHAPES = [
    *("ann@example.org", "+44 (20) 7946 0958", "(555) 123-4567", "555-123-4567", "078-05-1120"),
    *(f"{kind}-1-{'a' * 16}" for kind in ("ST", "PT", "TGT", "PGT", "PGTIOU")),
    *(start + "A1" * 8 for start in ("TlRMTVNTUA", "PHNhbWw", "PHNhbWx", "AKIA", "ASIA", "AIza")),
    *(f"{scheme} {'A1' * 8}" for scheme in ("Negotiate", "Kerberos", "Bearer", "bearer")),
    *(start + "a" * 16 for start in ("ghp_", "github_pat_", "glpat-", "xoxb-", "sk-")),
    *(start + "a" * 16 for start in ("sk_live_", "rk_test_")),
    *(
        "eyJhbGciOiJub25lIn0.e30.",
        "$2b$12$" + "a" * 53,
        "-----BEGIN PRIVATE KEY-----a",
        "x://u:p@h",
    ),
    *("4111111111111111", "5555 5555 5555 4444", "3782-822463-10005", "6011111111111117"),
    *("2223003122003222", "٢٢٢-٢٣٤-٤٣٢٢"),
]
PLAIN_KEYS = ["a", "items", "title", "message", "id", "type", "name", "value", "code", "text"]
ODD_KEYS = [
    *("password", "token", "email", "lastName", "dob", "ip", "latitude", "phone", "address"),
    *("card", "number", "customer", "cell", "use_phone", "state", "sn", "cn", "path", "op"),
    *("file", "line", "redirect_uri", "badge", "data", "datatype", "", "k" * 300 + "Pin"),
]
VALUES = [
    *("Li", "Anna", "Anna Li", "abcd", "abcdefgh", "abcdefgh1", "a+b c-d", "+4912345", "é€ü😀x"),
    *("1984-05-06", "1903-02-01", "10.1.2.3", "52.52", "12345", "xK9fQ2mZ7pL4vB8nR1", "ab12cd"),
    *("password", "/password", "work", "", " ", "/home/ann/a.py", "/home/ann/a", "--==--", "a\nb"),
    *("at a.abcdefgh.run(Token.java:12345)", "authorization_code", "Basic YW5uOmFiY2RlZmdo"),
]


class Traffic:
    """Rows made of few parts, so that texts come again before and after their secrets are named."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.oddness = rng.choice([0.03, 0.1, 0.4])
        others = ["".join(rng.choices("abc1 +é-", k=rng.randint(2, 12))) for _ in range(60)]
        self.values = [
            *rng.sample(VALUES, 10),
            *rng.sample(SHAPES, 2),
            *others[: rng.randrange(60)],
        ]
        self.keys = rng.sample(ODD_KEYS, 8)

    def rows(self, count):
        rng = self.rng
        messages = [self.message() for _ in range(count // 2)]
        paths = [f"/a/{quote(self.text())}?{self.form()}".encode() for _ in range(count // 4)]
        for seq in range(count):
            sent, got = rng.choices(messages, k=2)
            yield Row(0, 1, b"PUT", rng.choice(paths), *sent, 200, *got, "answered", None, seq)

    def message(self):
        rng = self.rng
        body = rng.choice([self.json, self.json, self.json, self.form, self.text])().encode()
        headers = f"Content-Length: {len(body)}\r\nX-{self.key()}: {self.text()!a}\r\n".encode()
        if rng.random() < 0.1:
            headers, body = headers + b"Content-Encoding: gzip\r\n", gzip.compress(body, mtime=0)
        return headers, body[:-3] if rng.random() < 0.1 else body, len(body)

    def key(self):
        return self.rng.choice(self.keys if self.rng.random() < self.oddness else PLAIN_KEYS)

    def form(self):
        return "&".join(f"{self.key()}={quote(self.text())}" for _ in range(2))

    def json(self):
        return json.dumps(self.node(3), ensure_ascii=self.rng.random() < 0.5)

    def node(self, depth):
        kind, size = self.rng.random(), self.rng.randint(1, 4)
        if depth and kind < 0.5:
            return {self.key(): self.node(depth - 1) for _ in range(size)}
        if depth and kind < 0.6:
            return [self.node(depth - 1) for _ in range(size)]
        return (
            self.text() if kind < 0.9 else self.rng.choice([12345, 52.52, None, 4111111111111111])
        )

    def text(self):
        rng = self.rng
        text = rng.choice(self.values if rng.random() < 0.5 else ["red", "two words", "9:30"])
        while rng.random() < 0.35:
            key = self.key()
            text = rng.choice(
                [
                    *(f"{key}={text}", f"{key}: {text}", f"<{key}>{text}</{key}>"),
                    *(f"see {text}.", f"x{text}", f"{text}x", text.replace(" ", "+")),
                    *(quote(text), html.escape(text), b64encode(text.encode()).decode()),
                    json.dumps({key: text}),
                ]
            )
        return text


def redact_all(seed, scrubber_of=Scrubber, rules_of=Rules, redactor_of=Redactor):
    """As `anonymize` does for even seeds, and as a recorder with a short memory for odd ones."""
    rng, rows = random.Random(seed), list(Traffic(seed).rows(40))
    own = rng.choice([{}, {}, {"names": ["badge"], "keep": ["email"]}, {"patterns": ["^red$"]}])
    scrubber = scrubber_of(rules_of(**own), rng.choice([b"key", None]), 8 if seed % 2 else None)
    scrubber.public = frozenset(["abcdefgh", "Anna"])
    redactor = redactor_of(scrubber)
    learnt = [] if seed % 2 else list(map(redactor.learn, rows))
    scrubber.public -= {"abcdefgh"}
    return learnt, [(redactor(row), scrubber.plain("Li, Anna, abcd")) for row in rows]


@pytest.fixture
def without_shortcuts(monkeypatch):
    def switch_off():
        monkeypatch.setattr(Screen, "plain", lambda *_: DOUBT)
        monkeypatch.setattr(Screen, "text", lambda *_: DOUBT)
        monkeypatch.setattr(Memo, "recall", lambda _, work, *arguments: work(*arguments))
        monkeypatch.setattr(Sieve, "secrets_in", lambda *_: None)
        monkeypatch.setattr(rules, "_SHAPE_HINT", re.compile(""))
        monkeypatch.setattr(named_values, "has_wanted_pair", lambda *_: True)

    return switch_off


def test_rows_come_out_the_same_without_the_shortcuts(without_shortcuts):
    quick = [redact_all(seed) for seed in range(24)]
    without_shortcuts()
    for seed, found in enumerate(quick):
        assert found == redact_all(seed), seed


@pytest.mark.parametrize(
    "document",
    [
        {"card": {"number": "12345678"}},
        {"customer": [[{"name": "Anna"}]]},
        {"cell": "0170 1234567"},
        {"k" * 300 + "Pin": "1234"},
        {"name": "password", "value": "abcd"},
        {"op": "add", "path": "/password", "value": "abcd"},
        {"sn": "Li", "cn": "Anna Li"},
        {"state": "xK9fQ2mZ7pL4vB8nR1"},
        {"code": "ab12cd", "redirect_uri": "/"},
        {"code": "1", "grant_type": "authorization_code"},
        {"file": "/home/ann/a", "line": 1},
        {"a": "/home/ann/a.py"},
        {"a": "Basic YW5uOmFi"},
        {"a": ["x", "pin : 1234"]},
        {"a": "/?state=xK9fQ2mZ7pL4vB8nR1"},
        {"a": "pin%3D1234"},
        {"a": "<pin>1234</pin>"},
        {"a": '{"card": {"number": "12345678"}}'},
        {"a": 4111111111111111},
        {"ann@example.org": None},
        {"a": "abcdefgh1x"},
        {"a": b64encode(b"ann:abcdefgh1").decode()},
    ],
    ids=lambda document: json.dumps(document)[-50:],
)
def test_the_screen_stops_each_kind_of_secret_alone(document):
    scrubber, text = Scrubber(Rules(), None), json.dumps(document)
    scrubber.hide("abcdefgh1")
    assert scrubber.text(text) != text


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_has_a_hint(shape):
    assert list(Rules().shapes(shape))
    assert Rules().may_have_shapes(f"1\n{shape}\n1")


def test_the_sieve_loses_no_echo(without_shortcuts):
    rng, echoes = random.Random(0), Echoes()

    def word(longest):
        return "".join(rng.choices("aab1 +é-\udc80", k=rng.randint(1, longest)))

    secrets = [word(12) for _ in range(150)]
    for secret in secrets:
        echoes.add(secret)
    texts = [word(3) + rng.choice(secrets) + word(3) for _ in range(2000)]
    found = [list(echoes.find(text)) for text in texts]
    assert all(
        echoes.may_be_in(f"a\n{t}\na") for t, spans in zip(texts, found, strict=True) if spans
    )
    without_shortcuts()
    assert found == [list(echoes.find(text)) for text in texts]


def test_a_text_that_comes_again_is_searched_only_after_a_secret_in_it_is_named():
    scrubber, searched = Scrubber(Rules(), None), []

    def search(text):
        searched.append(text)
        return scrubber.plain(text)

    results = []
    for secret in ("unrelated1", "unrelated2", "abcdefgh1", "unrelated3"):
        scrubber.hide(secret)
        results.append(scrubber.memo.recall(search, "see abcdefgh1"))
    assert results == ["see abcdefgh1", "see abcdefgh1", "see ***", "see ***"]
    assert len(searched) == 2


def test_a_recalled_value_is_not_replaced_where_it_is_this_exchanges_stand_in():
    scrubber = Scrubber(Rules(), b"key")
    stand_in = scrubber.hide("1984-05-06", "dob")
    for _ in range(2):
        scrubber.next_exchange()
        assert scrubber.memo.recall(scrubber.hide, stand_in, "dob") != stand_in
    scrubber.next_exchange()
    scrubber.hide("1984-05-06", "dob")
    assert scrubber.memo.recall(scrubber.hide, stand_in, "dob") == stand_in


def test_a_long_text_that_was_clean_shows_a_later_secret_under_its_escapes():
    scrubber, start = Scrubber(Rules(), None), "many words " * 500
    assert scrubber.plain(start + "abcd%65fgh1") == start + "abcd%65fgh1"
    scrubber.hide("abcdefgh1")
    assert scrubber.plain(start + "abcd%65fgh1") == start + "***"


def test_what_is_kept_of_distinct_bodies_is_bounded():
    redactor = Redactor(Scrubber(Rules(), None, cache_bytes=1 << 20))
    tracemalloc.start()
    try:
        for number in range(400):
            body = json.dumps({"text": f"{number} " + "many words " * 500}).encode()
            redactor(Row(0, response_body=body))
        assert tracemalloc.get_traced_memory()[0] < 3 << 19
    finally:
        tracemalloc.stop()
