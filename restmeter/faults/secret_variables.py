"""Puts shell variables in the place of a request's secrets, so that a reproducer can be shared."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from urllib.parse import unquote_plus

from restmeter.protos.bodies import bytes_in
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE
from restmeter.proxy_addons.redaction.named_values import NamedValue, named_values
from restmeter.proxy_addons.redaction.neighbours import values_named_by_neighbours
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.secret_names import is_secret, is_wholly_secret

# Bytes to send, or the name of the shell variable that stands for them.
Parts = list[bytes | str]
Fields = Iterable[tuple[bytes, bytes]]

_LONGEST_NAME = 60
_SHORTEST_REPEATED = 8  # a shorter secret, or a plain word, may stand elsewhere by chance
_BARE_PART = re.compile(rb"(?:^\w+ |=)([^\s;]+)")
_BASE64_VALUE = re.compile(r'"([A-Za-z0-9+/]{12,}={0,2})"(?!:)')
_FORM_FIELD = re.compile(r"(?:^|[?&])([^?&=]{1,200})=([^&]+)")
_MULTIPART_FIELD = re.compile(
    r'; ?name="?([^";\r\n]{1,200})"?\r?\n(?:[^\r\n]{1,200}\r?\n){0,4}\r?\n([^\r\n]+)'
)


class SecretVariables:
    """Names the secrets of one request. Equal values under one name share a variable."""

    def __init__(self, declared: Collection[str], suffix: str = "") -> None:
        """`declared` names more secrets than the usual ones. Their variables end in `suffix`."""
        self._declared, self._suffix = frozenset(map(str.lower, declared)), suffix
        self._numbers: dict[str, dict[bytes, int]] = {}
        self._names: dict[bytes, str] = {}  # of each secret
        self._inner: set[bytes] = set()  # within a variable that is Base64
        self._repeatable: dict[bytes, str] = {}
        self.used: list[str] = []  # each variable that was handed out since `read_request`

    def read_request(self, target: bytes, fields: Fields, content_type: bytes, body: bytes) -> None:
        """Learn a request's secrets, so that they are found under any other name too."""
        self.in_form(target)
        for name, value in fields:
            self.in_header(name, value)
        self.in_body(content_type, body)
        # Of `Bearer 123` and `sid=123`, only the number may be repeated.
        parts = {part: "token" for value in self._names for part in _BARE_PART.findall(value)}
        self._repeatable = {
            value: name
            for value, name in (parts | self._names).items()
            if len(value) >= _SHORTEST_REPEATED and not value.isalpha()
        }
        self.used.clear()

    def in_header(self, name: bytes, value: bytes) -> Parts:
        """A header's value, with a variable for all of it or for a secret that it quotes."""
        if self.is_secret(_as_latin1(name)):
            return [self._variable_name(_as_latin1(name), value)]
        is_base64 = name.endswith(b"-bin")  # in gRPC's metadata
        if is_base64 and (called := self._secret_within(_as_latin1(value))):
            return [self._variable_name(called, value)]
        return self._with_variables(value, self._named_secrets(value))

    def in_form(self, form: bytes) -> Parts:
        """A form's body, or a target with its query, with a variable for each secret."""
        return self._with_variables(form, self._secret_fields(_FORM_FIELD, form))

    def in_body(self, content_type: bytes, body: bytes) -> Parts:
        """A body of any kind, with a variable for each secret."""
        kind = b"" if body.startswith((b"{", b"[")) else content_type.lower()
        if b"x-www-form-urlencoded" in kind:
            return self.in_form(body)
        parts = self._secret_fields(_MULTIPART_FIELD, body) if b"multipart" in kind else []
        named = [*self._named_secrets(body)]
        if content_type.startswith(CONTENT_TYPE.encode()):
            parts = list(self._bytes_with_secrets(body))
            self._inner.update(filter(None, (bytes_in(each.value) for each in named)))
        return self._with_variables(body, [*parts, *named])

    def values(self) -> list[bytes]:
        """What the variables so far stand for, as it was sent."""
        return [value for numbers in (*self._numbers.values(), self._inner) for value in numbers]

    def is_secret(self, name: str) -> bool:
        return name.lower() in self._declared or is_secret(name)

    def _named_secrets(self, data: bytes) -> Iterable[NamedValue]:
        text, rules = _as_latin1(data), _rules_with(self._declared)
        yield from named_values(text, self.is_secret, is_wholly_secret)
        yield from values_named_by_neighbours(text, rules, self.is_secret, is_wholly_secret)

    def _bytes_with_secrets(self, messages: bytes) -> Iterable[NamedValue]:
        """Each whole bytes field of a gRPC call's JSON that holds a text with a secret."""
        for found in _BASE64_VALUE.finditer(_as_latin1(messages)):
            if name := self._secret_within(found[1]):
                yield NamedValue(*found.span(1), found[1], name)

    def _secret_within(self, encoded: str) -> str | None:
        """What to call this Base64, if there is a named secret among its bytes."""
        inner = [*self._named_secrets(bytes_in(encoded))]
        self._inner.update(each.value.encode("latin-1", "replace") for each in inner)
        return f"base64_with_{inner[0].name}" if inner else None

    def _secret_fields(self, field: re.Pattern[str], data: bytes) -> list[NamedValue]:
        found = (
            NamedValue(*m.span(2), m[2], unquote_plus(m[1]))
            for m in field.finditer(_as_latin1(data))
        )
        return [each for each in found if self.is_secret(each.name)]

    def _with_variables(self, data: bytes, secrets: Iterable[NamedValue]) -> Parts:
        parts: Parts = []
        at, text = 0, _as_latin1(data)
        secrets = [*secrets]
        for value, name in self._repeatable.items():
            repeats = re.finditer(re.escape(_as_latin1(value)), text)
            secrets += [NamedValue(*found.span(), found[0], name) for found in repeats]
        for start, end, _, name in sorted(secrets, key=lambda each: (each.start, -each.end)):
            if at <= start < end:
                parts += [data[at:start], self._variable_name(name, data[start:end])]
                at = end
        return [*parts, data[at:]]

    def _variable_name(self, name: str, value: bytes) -> str:
        # The prefix keeps a logged name from choosing one of the user's other variables.
        word = re.sub(r"\W", "_", name[-_LONGEST_NAME:].rstrip("]").upper(), flags=re.ASCII)
        variable = "API_" + word.removeprefix("API_")
        variable += self._suffix if name.lower() in self._declared else ""
        self._names.setdefault(value, name)
        numbers = self._numbers.setdefault(variable, {})
        number = numbers.setdefault(value, len(numbers) + 1)
        self.used.append(variable if number == 1 else f"{variable}_{number}")
        return self.used[-1]


@lru_cache(16)
def _rules_with(names: frozenset[str]) -> Rules:
    return Rules(names)


def _as_latin1(data: bytes) -> str:
    """One character for each byte, so that places in the text are places in the bytes."""
    return data.decode("latin-1")
