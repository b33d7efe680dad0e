"""Which shapes of text are sensitive, and the user's own names and patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .harmless import is_setting, only_describes
from .names import filtered_name
from .personal_names import doubtful_name, personal_kind
from .secret_names import is_opaque, is_secret, is_sensitive, is_wholly_secret

# Each begins only where a run of its characters does, or is bounded, so a search takes linear time.
KEY_SHAPES = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*){0,3}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|sk-|AIza)[\w-]{16,}"
    r"|A[KS]IA[A-Z0-9]{16})"
    r"|\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*"
)
_KEYS_AND_PERSONAL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?!\w)"
    r"|(?<![\w-])(?:\+[1-9](?:[ ().-]{0,2}\d){7,14}(?!\d)"
    r"|(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])|\d{3}-\d\d-\d{4}(?![\w-]))"
    # CAS's tickets, and the Base64 of NTLM's messages and of SAML's.
    r"|(?<![\w-])(?:(?:ST|PT|TGT|PGT|PGTIOU)-\d{1,12}-[\w.-]{16,}"
    r"|(?:TlRMTVNTUA|PHNhbW[wx])[A-Za-z0-9+/%]{8,}=*)"
    r"|(?:Negotiate|Kerberos) ((?![A-Za-z]{1,40}\b(?![+/=]))[A-Za-z0-9+/]{16,}=*)"
    rf"|{KEY_SHAPES.pattern}"
)
SIGNPOSTED_SHAPES = re.compile(
    r"\b[Bb]earer ((?![A-Za-z]{1,15}\b)[\w.~+/-]{8,}=*)|://[^\s/:@\"]{0,128}:([^\s/@\"]{1,128})@"
)
_CARD = re.compile(
    r"(?<![\w-])(?<!\d\.)(?:[2-6]\d{14,15}|[2-6]\d{3}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5}))"
    r"(?![\w-]|\.\d)"
)
# Every match of the patterns above holds a match of this. Each of its branches begins with one
# fixed character, mostly a rare one, so it passes over a text at many times their speed.
_SHAPE_HINT = re.compile(
    r"@[\w-]{1,63}\.|://[^\s/:@\"]{0,128}:[^\s/@\"]{1,128}@|\+[1-9](?:[ ().-]{0,2}\d){7}"
    r"|Bearer |bearer |TlRMTV|PHNhbW|Negotiate |Kerberos |J(?<=eyJ)|AIza|A[KS]IA|\$2[aby]\$"
    r"|-(?:(?<=\d\d-)\d{4}(?![\w-])|(?<=[TU]-)\d|(?<=glpat-)|(?<=xox.-)|(?<=\bsk-)|BEGIN )"
    r"|_(?:(?<=gh._)|(?<=github_)|(?<=k_live_|k_test_))|"
    + "|".join(rf"{first}(?<![\w-].)\d{{3}}(?:\d{{11}}|[ -]\d{{4}})" for first in "23456")
)
# These say what they hold only together with the name above them, as `card.number` does.
PARTS = {"name", "first", "last", "given", "family", "middle", "formatted", "text", "number"}
PARTS |= {"value", "exp_month", "exp_year", "expiry"}


class Rules:
    """What `anonymize` hides: the built-in rules, with the user's.

    Names match in any case and with any punctuation.
    """

    def __init__(
        self, names: Iterable[str] = (), patterns: Iterable[str] = (), keep: Iterable[str] = ()
    ) -> None:
        self._names, self._keep = set(map(_normalise_name, names)), set(map(_normalise_name, keep))
        self._own_patterns = list(map(re.compile, patterns))
        self._all_patterns = [SIGNPOSTED_SHAPES, _KEYS_AND_PERSONAL, *self._own_patterns]
        self.is_sensitive = lru_cache(4096)(self._is_sensitive)
        self.personal_kind = lru_cache(4096)(self._personal_kind)
        self.hides_all = lru_cache(4096)(self._hides_all)
        self._field_of = lru_cache(4096)(self._filtered_field)
        self._place_of = lru_cache(4096)(self._place_in_form)
        self._name_within = lru_cache(8192)(self._telling_name_within)

    def is_kept(self, name: str) -> bool:
        """Whether the user asked to leave the values of this name as they are."""
        return bool(self._keep) and _normalise_name(name) in self._keep

    def _is_sensitive(self, name: str) -> bool:
        name = self._field_of(name[-128:])
        return not self.is_kept(name) and (self._is_listed(name) or is_sensitive(name))

    def _filtered_field(self, name: str) -> str:
        """The sensitive field that a filter is for, or else the name itself."""
        field = filtered_name(name)
        if field == name or self.is_kept(name) or self._is_listed(name) or is_secret(name):
            return name
        return field if self._is_listed(field) or is_secret(field) or personal_kind(field) else name

    def _hides_all(self, name: str) -> bool:
        """Whether it is sensitive and not merely personal, so that nothing under it is spared."""
        return self.is_sensitive(name) and not self.personal_kind(name)

    def _is_listed(self, name: str) -> bool:
        last_part = re.split(r"[.\[:]", name.rstrip("[]"))[-1]
        return _normalise_name(name) in self._names or _normalise_name(last_part) in self._names

    def _personal_kind(self, name: str) -> str:
        """The kind of personal data under a name. Empty if it holds none, or a secret."""
        name = self._field_of(name[-128:])
        is_other = self._is_listed(name[-128:]) or is_secret(name) or is_opaque(name)
        return "" if is_other else personal_kind(name[-128:])

    def telling_name(self, name: str, value: str | None = None) -> str:
        """The name by which a form's field is sensitive, as `dob[day]` is by `dob`, or nothing."""
        return self.telling_name_within(*self._place_of(name[-128:]), value)

    def telling_name_within(self, wanted_by: str, parent: str, name: str, value: str | None) -> str:
        """The name by which a nested field is sensitive, or nothing.

        `wanted_by` is its own name if that is sensitive, or else such a name above it. Without a
        `value`, the answer is for one that is not harmless.
        """
        telling, is_doubtful = self._name_within(wanted_by, parent, name)
        if not is_doubtful or value is None:
            return telling
        is_harmless = only_describes(wanted_by, name, value) if wanted_by else is_setting(value)
        return "" if is_harmless else telling

    def _place_in_form(self, name: str) -> tuple[str, str, str]:
        """A field's `wanted_by`, `parent` and own name."""
        parts = [part for part in re.split(r"[.\[\]]", name) if part and not part.isdigit()]
        if self.hides_all(name) or len(parts) < 2:
            return name if self.is_sensitive(name) else "", "", name
        is_kept = self.is_kept(name) or self.is_kept(parts[-1])
        above = [] if is_kept else parts[-2::-1]
        personal = name if self.is_sensitive(name) else next(filter(self.personal_kind, above), "")
        for part in filter(self.hides_all, above):
            if personal or is_wholly_secret(part):
                return part, "", part
        if personal == name:
            return name, "", name
        return ("", "", "") if is_kept else (personal, parts[-2], parts[-1])

    def _telling_name_within(self, wanted_by: str, parent: str, name: str) -> tuple[str, bool]:
        """The name that may tell, and whether that depends on the value."""
        if not wanted_by:
            whole = f"{parent}.{name}"
            is_part = parent and name.lower() in PARTS and not self.is_kept(parent)
            if is_part and self.is_sensitive(whole):
                return whole, False
            doubtful = "" if self.is_kept(name) else doubtful_name(name)
            return doubtful, bool(doubtful)
        if wanted_by == name or not self.personal_kind(wanted_by):
            return wanted_by, False
        whole = f"{wanted_by}.{name}"
        return whole if self.personal_kind(whole) else wanted_by, True

    def may_have_shapes(self, lines: str) -> bool:
        """False only if there is no shape in any of the texts that were joined to these lines."""
        return bool(self._own_patterns or _SHAPE_HINT.search(lines))

    def shapes(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the patterns match. Of a pattern with groups, only the last to match counts."""
        has_hint = _SHAPE_HINT.search(text)
        for pattern in self._all_patterns if has_hint else self._own_patterns:
            for found in pattern.finditer(text):
                yield found.span(found.lastindex or 0)
        for found in _CARD.finditer(text) if has_hint else ():
            digits = [int(digit) for digit in reversed(found[0]) if digit.isdecimal()]
            if (sum(digits[::2]) + sum(sum(divmod(2 * n, 10)) for n in digits[1::2])) % 10 == 0:
                yield found.span()


def _normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower() or name
