"""Chooses what stands for each sensitive value, and remembers the values to find their echoes."""

from __future__ import annotations

import binascii
import hmac
import re
from collections.abc import Iterator

from .echoes import SHORTEST, Echoes, Span
from .harmless import is_impersonal
from .memo import Finding, Memo
from .rules import Rules
from .stand_ins import EMAIL, NUMBER, ip_spans, stand_in

MASK = "***"
PSEUDONYM = "anon_[0-9a-f]{16}"
FOREIGN_MASK = r"\[(?i:filtered|redacted|masked)\]"  # as other tools hide a value
_DOMAIN = "@example.com"
_HIDDEN = re.compile(rf"\*+|{PSEUDONYM}(?:{_DOMAIN})?")
_SCHEME = re.compile(
    r"(?:bearer|basic|token|apikey|digest|negotiate|ntlm|kerberos|dpop|jwt) +(?=\S)", re.IGNORECASE
)
# Tools send these as passwords, and elsewhere they are only words.
COMMON_WORDS = re.compile(
    r"password|string|null|none|true|false|undefined|error|test|example|username|required|invalid",
    re.IGNORECASE,
)
# These say nothing of a person, and are also in the `Host` header, in links and in versions.
_NEVER_FOLLOWED = re.compile(r"127(?:\.\d+){3}|0\.0\.0\.0|-?\d\.0+")
_ECHO, _SHORT_WORD, _MADE_UP = "echo", "short word", "made up"  # the kinds of `Finding`


class Replacements:
    """The sensitive values of a whole copy or recording.

    With a key it gives pseudonyms, else masks. Beyond `memory` values, it forgets the older half.
    Its `memo` of `memo_bytes` must hear of each text in which a value is looked for, and of each
    change to the values.
    """

    def __init__(
        self, rules: Rules, key: bytes | None, memory: int | None, memo_bytes: int
    ) -> None:
        self.rules, self._key, self._memory = rules, key, memory
        self._keyed = hmac.new(key or b"", digestmod="sha256")
        self._older, self._known, self._nearby = Echoes(), Echoes(), Echoes()
        self._made_up: set[str] = set()  # in this exchange; cut JSON is redacted twice
        self._public: frozenset[str] = frozenset()
        self.finds = 0  # of new secrets, in this exchange
        self.memo = Memo(memo_bytes, self._apply)

    @property
    def public(self) -> frozenset[str]:
        """The values that are never followed, such as an enum's."""
        return self._public

    @public.setter
    def public(self, values: frozenset[str]) -> None:
        if values != self._public:
            self._public = values
            self.memo.clear()

    def next_exchange(self) -> None:
        """Begin a new exchange.

        Short secrets occur by chance, so they are looked for only in their own exchange.
        """
        if self._nearby or self._nearby.stand_ins:
            self._nearby = Echoes()
        self._made_up, self.finds = set(), 0
        self.memo.next_exchange()
        if self._memory and len(self._known.values) > self._memory // 2:
            self._older, self._known = self._known, Echoes()
            self.memo.clear()

    def hide(self, value: str, name: str = "", *, is_number: bool = False) -> str:
        """What stands for a sensitive value, which is from now on also found without its name.

        Under a personal `name`, the value keeps its form. `is_number` is for JSON's numbers.
        """
        self.memo.look_at(value)
        if kind := name and self.rules.personal_kind(name):
            return self._hide_personal(value, name, kind, is_number)
        if not name:  # an echo
            for echoes in (self._nearby, self._known, self._older):
                if made_up := echoes.stand_ins.get(value):
                    return made_up
        scheme = found[0] if (found := _SCHEME.match(value)) else ""
        value = value[len(scheme) :]
        if not value.strip() or _HIDDEN.fullmatch(value):
            return scheme + value
        self._remember(value)
        if scheme.lower().startswith("basic"):
            self._remember(from_base64(value).partition(":")[2])
        return scheme + self._pseudonym(value)

    def is_secret(self, value: str) -> bool:
        """Whether all of this is a secret that was seen before."""
        return any(end - start == len(value) for start, end, _ in self._echoes(value))

    def _may_echo(self, lines: str) -> bool:
        self.memo.look_at(lines)
        return (
            self._known.may_be_in(lines)
            or self._nearby.may_be_in(lines)
            or self._older.may_be_in(lines)
        )

    def _echoes(self, text: str) -> list[Span]:
        self.memo.look_at(text)
        known = (self._older, self._known, self._nearby)
        return [span for echoes in known if echoes for span in echoes.find(text)]

    def _encoded_echoes(self, encoded: str) -> Iterator[Span]:
        self.memo.look_at(text := from_base64(encoded))
        return self._known.find(text)

    def _pseudonym(self, value: str) -> str:
        if self._key is None:
            return MASK
        return f"anon_{self._digest(value)[:8].hex()}{_DOMAIN if EMAIL.fullmatch(value) else ''}"

    def _digest(self, value: str) -> bytes:
        keyed = self._keyed.copy()
        keyed.update(value.encode("utf-8", "backslashreplace"))
        return keyed.digest()

    def _hide_personal(self, value: str, name: str, kind: str, is_number: bool) -> str:
        if _HIDDEN.fullmatch(value) or value in self._made_up or is_impersonal(name, value):
            return value
        if (value in self.public and kind != "name") or COMMON_WORDS.fullmatch(value):
            return value
        if kind == "network" and (spans := ip_spans(value)) and spans != [(0, len(value))]:
            parts, at = [], 0
            for start, end in spans:
                parts += [value[at:start], self.hide(value[start:end], name)]
                at = end
            return "".join([*parts, value[at:]])
        made_up = None
        if self._key is None:
            made_up = "0" if is_number else None
        elif kind != "phone" or is_number:  # a made-up phone number would be someone's
            made_up = stand_in(name, kind, value, self._digest(value))
        if 1 < len(value) < SHORTEST and not NUMBER.fullmatch(value):  # as the name Li
            self.memo.note(Finding(_SHORT_WORD, value))
        elif len(value) > 4 or not NUMBER.fullmatch(value):  # a year or a day may be anywhere
            self._remember(value, made_up if self._key else None)
            if made_up:
                self.memo.note(Finding(_MADE_UP, made_up))
        return made_up or self._pseudonym(value)

    def _remember(self, value: str, made_up: str | None = None) -> None:
        if COMMON_WORDS.fullmatch(value) or value in self.public:
            return
        if made_up and _NEVER_FOLLOWED.fullmatch(value):
            return
        is_mixed = len(value) >= 6 and not value.isalpha() and not value.isdigit()
        if not is_mixed and len(value) < 8:
            self.memo.note(Finding(_ECHO, value, made_up))
        elif self._add(self._known, value, made_up):
            self.memo.learn(value)

    def _apply(self, finding: Finding) -> None:
        kind, value, made_up = finding
        if kind == _ECHO:
            self._add(self._nearby, value, made_up)
        elif kind == _SHORT_WORD:
            self.finds += value not in self._nearby.short_words
            self._nearby.short_words.add(value)
        else:
            self._made_up.add(value)

    def _add(self, echoes: Echoes, value: str, made_up: str | None) -> bool:
        """Add a value with its stand-in, and say whether either is new."""
        is_new = echoes.add(value)
        self.finds += is_new
        if made_up and value not in echoes.stand_ins:
            echoes.stand_ins[value] = made_up
            return True
        return is_new


def from_base64(text: str) -> str:
    """The text that this encodes, or nothing if it encodes none."""
    try:
        return binascii.a2b_base64(text + "==").decode()
    except ValueError:
        return ""
