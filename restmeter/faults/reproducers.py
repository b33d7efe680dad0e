"""Writes a logged request as one line of POSIX shell that sends it again with curl.

The line is printable ASCII whatever the request held, and names no file and no remote host.
"""

import re
from collections.abc import Collection, Iterator

# Bytes to send, or the name of the shell variable that stands for them.
_Parts = list[bytes | str]

_DEFAULT_HOST = "localhost:8080"
_LONGEST_ARGUMENT = 30_000
_LOOPBACK = re.compile(rb"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?")
_PRINTABLE = re.compile(rb"[ -~]*")
_PLAIN_TARGET = re.compile(rb'/[!"$-~]*')
_ORIGIN = re.compile(rb"^https?://[^/?]*", re.IGNORECASE)
_HEADER_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_CONNECTION_HEADERS = re.compile(
    rb"host|content-length|connection|keep-alive|transfer-encoding|proxy-.*"
)
_CREDENTIAL = re.compile(
    rb"(?:authorization|auth|cookie|(?:api|access|secret|private|subscription)[-_]?key"
    rb"|(?<!page)(?<!page[-_])token|secret|passw(?:or)?d|passphrase|session(?:[-_]?id)?"
    rb"|credentials?|jwt)$"
)
_NAME = rb"(?P<name>[\w.-]{1,60})"
_FORM_FIELD = re.compile(rb"(?:^|[?&])" + _NAME + rb"=(?P<value>[^&]+)")
_BODY_FIELDS = {
    b"x-www-form-urlencoded": _FORM_FIELD,
    b"multipart": re.compile(rb' name="' + _NAME + rb'"\r\n\r\n(?P<value>[^\r\n]+)'),
    b"xml": re.compile(rb"<" + _NAME + rb">(?P<value>[^<]+)"),
    b"": re.compile(rb'"' + _NAME + rb'"\s*:\s*"(?P<value>(?:[^"\\]|\\.)++)'),
}


def curl_line(
    method: bytes,
    target: bytes,
    headers: bytes | None,
    body: bytes | None,
    *,
    decompressed: bool = False,
    credentials: Collection[str] = (),
) -> str:
    """`decompressed` is for logs that undo Content-Encoding but keep the header.

    `credentials` names headers and fields that hold one, beside those with a telling name.
    """
    secrets = _Secrets(credentials)
    fields = list(_header_fields(headers or b""))
    named = {name.lower(): value for name, value in fields}
    words = ["curl", "-i", "--globoff", "--path-as-is"]
    if method == b"HEAD" and not body:
        words.append("--head")
    elif method != (b"POST" if body else b"GET"):
        words += ["-X", _word([method])]
    words += _address(target, named.get(b"host", b""), secrets)

    for name, value in fields:
        key = name.lower()
        says_empty = (key, value) == (b"content-length", b"0") and not body
        is_undone = decompressed and key == b"content-encoding"
        if is_undone or (_CONNECTION_HEADERS.fullmatch(key) and not says_empty):
            continue
        line: _Parts = [name + b": ", secrets.hide(name, value)] if value else [name + b";"]
        words += ["-H", _word(line)]
    for added_by_curl in ("Accept", "User-Agent", *(["Content-Type"] if body else [])):
        if added_by_curl.lower().encode() not in named:
            words += ["-H", f"{added_by_curl}:"]
    if b"accept-encoding" in named:
        words.append("--compressed")
    if not body:
        return " ".join(words)

    content_type = named.get(b"content-type", b"").lower()
    kind = b"" if body.startswith((b"{", b"[")) else content_type
    parts = secrets.hide_in(body, next(p for key, p in _BODY_FIELDS.items() if key in kind))
    if len(body) <= _LONGEST_ARGUMENT and _PRINTABLE.fullmatch(body):
        return " ".join([*words, "--data-raw", _word(parts)])  # it reads no @file
    return " ".join([_printf(parts), "|", *words, "--data-binary", "@-"])


class _Secrets:
    def __init__(self, names: Collection[str]) -> None:
        self._names = {name.lower().encode(errors="replace") for name in names}
        self._values: dict[str, dict[bytes, int]] = {}

    def hide(self, name: bytes, value: bytes) -> bytes | str:
        if name.lower() not in self._names and not _CREDENTIAL.search(name.lower()[-40:]):
            return value
        # The prefix keeps a logged name from choosing one of the user's other variables.
        variable = "API_" + re.sub(r"\W", "_", name.decode().upper()).removeprefix("API_")
        numbers = self._values.setdefault(variable, {})
        number = numbers.setdefault(value, len(numbers) + 1)
        return variable if number == 1 else f"{variable}_{number}"

    def hide_in(self, data: bytes, field: re.Pattern[bytes]) -> _Parts:
        parts: _Parts = []
        end = 0
        for found in field.finditer(data):
            if isinstance(variable := self.hide(found["name"], found["value"]), str):
                parts += [data[end : found.start("value")], variable]
                end = found.end("value")
        return [*parts, data[end:]]


def _header_fields(headers: bytes) -> Iterator[tuple[bytes, bytes]]:
    for line in headers.split(b"\n"):
        name, colon, value = line.partition(b":")
        if colon and _HEADER_NAME.fullmatch(name):  # curl would read `@name` as a file
            yield name, value.strip(b" \t\r")


def _address(target: bytes, host: bytes, secrets: _Secrets) -> list[str]:
    default = host.decode() if _LOOPBACK.fullmatch(host) else _DEFAULT_HOST
    base = f'"${{BASE_URL:-http://{default}}}"'
    target = _ORIGIN.sub(b"", target) or b"/"
    word = _word(secrets.hide_in(target, _FORM_FIELD))
    # In a URL, curl would refuse a space, drop a fragment, and take `@name` for the host.
    return [base + word] if _PLAIN_TARGET.fullmatch(target) else [base, "--request-target", word]


def _word(parts: _Parts) -> str:
    """One shell word. No argument can hold a NUL, so that one byte is percent-encoded."""
    word = ""
    for part in filter(None, parts):
        if isinstance(part, str):
            word += f'"${part}"'
        elif _PRINTABLE.fullmatch(part := part.replace(b"\0", b"%00")):
            quoted = "'" + part.decode().replace("'", "'\\''") + "'"
            word = word[:-1] + quoted[1:] if word.endswith("'") else word + quoted
        else:
            word += f'"$({_printf([part])})"'
    return word or "''"


def _printf(parts: _Parts) -> str:
    template = "".join(
        "%s" if isinstance(part, str) else "".join(map(_ESCAPES.__getitem__, part))
        for part in parts
    )
    if template.startswith("-"):  # not an option
        template = "\\055" + template[1:]
    variables = (f'"${part}"' for part in parts if isinstance(part, str))
    return " ".join([f"printf '{template}'", *variables])


_ESCAPES = [chr(b) if 32 <= b < 127 and b not in b"%\\'!" else f"\\{b:03o}" for b in range(256)]
