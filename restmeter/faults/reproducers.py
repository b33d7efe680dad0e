"""Writes a logged request as one line of POSIX shell that sends it again with curl or grpcurl.

The line is printable ASCII whatever the request held, and names no file and no remote host.
"""

import json
import re
from collections.abc import Collection

from restmeter.faults.secret_variables import Fields, Parts, SecretVariables
from restmeter.output.text import in_words
from restmeter.protos.bodies import is_transcoded
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE, is_grpc_request
from restmeter.proxy_addons.headers import TOKEN, header_fields

_DEFAULT_HOST = "localhost:8080"
_LONGEST_ARGUMENT = 30_000
_LOOPBACK = re.compile(rb"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?")
_PRINTABLE = re.compile(rb"[ -~]*")
_PLAIN_TARGET = re.compile(rb'/[!"$-~]*')
_ORIGIN = re.compile(rb"^https?://[^/?]*", re.IGNORECASE)
_CONNECTION_HEADERS = re.compile(
    rb"host|content-length|connection|keep-alive|transfer-encoding|proxy-.*"
)
_GRPCURL_HEADERS = re.compile(rb"host|te|content-type|content-length|user-agent|grpc-.*")
_WITHOUT_REFLECTION = " # without reflection, set GRPCURL_FLAGS=-proto=FILE or -protoset=FILE"
# Its frames could hold a secret that nothing here can find.
_UNDECODED = "# no grpcurl line, as its message is not decoded. Try --spec, or replay --faults"
_MOST_SPELT_OUT = 3  # variables, each with a message that names them all
_GUARD = re.compile(
    r"""^(?:RESTMETER_HINT='[\w, ]+' && )?:((?: "\$\{\w+:\?[\w, $]+\}")+) && """, re.MULTILINE
)


def curl_line(
    method: bytes,
    target: bytes,
    headers: bytes | None,
    body: bytes | None,
    *,
    decompressed: bool = False,
    credentials: Collection[str] = (),
    own_variables: str = "",
) -> str:
    """The command, with a shell variable in the place of each secret.

    It sends nothing while one of those is unset or empty.
    `decompressed` is for logs that undo Content-Encoding but keep the header.

    `credentials` names headers and fields that hold one, beside those with a telling name.
    `own_variables` ends the variables of those, to tell one account's from another's.
    """
    variables = SecretVariables(credentials, own_variables)
    # curl would read a name such as `@name` as a file.
    fields = [field for field in header_fields(headers) if TOKEN.fullmatch(field[0])]
    named = {name.lower(): value for name, value in fields}
    if is_grpc_request(headers):
        if not body or not is_transcoded(body):
            return _UNDECODED
        return _grpcurl_line(target, named.get(b"host", b""), fields, body, variables)
    variables.read_request(target, fields, named.get(b"content-type", b""), body or b"")
    words = ["curl", "-i", "--globoff", "--path-as-is"]
    if method == b"HEAD" and not body:
        words.append("--head")
    elif method != (b"POST" if body else b"GET"):
        words += ["-X", _shell_word([method])]
    words += _url_arguments(target, named.get(b"host", b""), variables)

    for name, value in fields:
        key = name.lower()
        says_empty = (key, value) == (b"content-length", b"0") and not body
        is_undone = decompressed and key == b"content-encoding"
        if is_undone or (_CONNECTION_HEADERS.fullmatch(key) and not says_empty):
            continue
        line: Parts = [name + b": ", *variables.in_header(name, value)] if value else [name + b";"]
        words += ["-H", _shell_word(line)]
    for added_by_curl in ("Accept", "User-Agent", *(["Content-Type"] if body else [])):
        if added_by_curl.lower().encode() not in named:
            words += ["-H", f"{added_by_curl}:"]
    if b"accept-encoding" in named:
        words.append("--compressed")
    if not body:
        return _guard(variables.used) + " ".join(words)

    parts = variables.in_body(named.get(b"content-type", b""), body)
    if len(body) <= _LONGEST_ARGUMENT and _PRINTABLE.fullmatch(body):
        words += ["--data-raw", _shell_word(parts)]  # it reads no @file
    else:
        words = [_printf_command(parts), "|", *words, "--data-binary", "@-"]
    return _guard(variables.used) + " ".join(words)


def variables_of(line: str) -> list[str]:
    """The variables that a command needs, or a replay's commands on several lines.

    Only guards are read, so logged text cannot fake one.
    """
    return list(dict.fromkeys(re.findall(r"\{(\w+):", "".join(_GUARD.findall(line)))))


def _grpcurl_line(
    path: bytes, host: bytes, fields: Fields, body: bytes, variables: SecretVariables
) -> str:
    """`body` is a call's JSON. grpcurl takes the messages of a stream one after another."""
    value = json.loads(body)
    body = " ".join(map(json.dumps, value if isinstance(value, list) else [value])).encode()
    variables.read_request(path, fields, CONTENT_TYPE.encode(), body)
    words = ["grpcurl", "-plaintext", "$GRPCURL_FLAGS"]
    for name, text in fields:
        if not _GRPCURL_HEADERS.fullmatch(name.lower()):
            words += ["-H", _shell_word([name + b": ", *variables.in_header(name, text)])]
    parts = variables.in_body(CONTENT_TYPE.encode(), body)
    if 0 < len(body) <= _LONGEST_ARGUMENT:
        words += ["-d", _shell_word(parts)]
    else:
        words = [_printf_command(parts), "|", *words, "-d", "@"]
    words += [f'"${{GRPC_ADDRESS:-{_own_host(host)}}}"', _shell_word([path.removeprefix(b"/")])]
    return _guard(variables.used) + " ".join(words) + _WITHOUT_REFLECTION


def _own_host(host: bytes) -> str:
    return host.decode() if _LOOPBACK.fullmatch(host) else _DEFAULT_HOST


def _guard(variables: list[str]) -> str:
    """What stops a line, and names all its variables, if one of them is unset or empty.

    It is a command of its own, since in a pipe or in `$(...)` only a subshell would stop.
    """
    if not (names := list(dict.fromkeys(variables))):
        return ""
    start, hint = "", f"set {in_words(names)}"
    if len(names) > _MOST_SPELT_OUT:
        start, hint = f"RESTMETER_HINT='{hint}' && ", "$RESTMETER_HINT"
    return start + " ".join([":", *(f'"${{{name}:?{hint}}}"' for name in names), "&& "])


def _url_arguments(target: bytes, host: bytes, variables: SecretVariables) -> list[str]:
    base = f'"${{BASE_URL:-http://{_own_host(host)}}}"'
    target = _ORIGIN.sub(b"", target) or b"/"
    word = _shell_word(variables.in_form(target))
    # In a URL, curl would refuse a space, drop a fragment, and take `@name` for the host.
    return [base + word] if _PLAIN_TARGET.fullmatch(target) else [base, "--request-target", word]


def _shell_word(parts: Parts) -> str:
    """One shell word. No argument can hold a NUL, so that one byte is percent-encoded."""
    word = ""
    for part in filter(None, parts):
        if isinstance(part, str):
            word += f'"${part}"'
        elif _PRINTABLE.fullmatch(part := part.replace(b"\0", b"%00")):
            quoted = "'" + part.decode().replace("'", "'\\''") + "'"
            word = word[:-1] + quoted[1:] if word.endswith("'") else word + quoted
        else:
            word += f'"$({_printf_command([part])})"'
    return word or "''"


def _printf_command(parts: Parts) -> str:
    """A `printf` command that writes these parts, whatever bytes they hold."""
    template = "".join(
        "%s" if isinstance(part, str) else "".join(map(_ESCAPES.__getitem__, part))
        for part in parts
    )
    if template.startswith("-"):  # not an option
        template = "\\055" + template[1:]
    variables = (f'"${part}"' for part in parts if isinstance(part, str))
    return " ".join([f"printf '{template}'", *variables])


_ESCAPES = [chr(b) if 32 <= b < 127 and b not in b"%\\'!" else f"\\{b:03o}" for b in range(256)]
