"""Keeps a request's secrets out of what is shown of it, and of the answer that may repeat them."""

from collections.abc import Collection

from restmeter.faults.secret_variables import SecretVariables
from restmeter.formats.bodies import decode_body
from restmeter.proxy_addons.headers import cookie_pairs, header, header_fields
from restmeter.proxy_addons.redaction.echoes import Unescaped
from restmeter.proxy_addons.redaction.shared_text import message_without_secrets
from restmeter.proxy_addons.redaction.text import MASK


class RequestSecrets:
    """The secrets of one request: those that its reproducer has variables for."""

    def __init__(
        self,
        target: bytes | None,
        headers: bytes | None,
        body: bytes | None,
        *,
        decompressed: bool = False,
        declared: Collection[str] = (),
    ) -> None:
        """`declared` names more secrets than the usual ones, such as a specification's."""
        self._declared, self._is_named = declared, SecretVariables(declared).is_secret
        self._values: set[str] = set()
        self.add(target, headers, body, decompressed=decompressed)

    def add(
        self, target: bytes | None, headers: bytes | None, body: bytes | None, *, decompressed: bool
    ) -> None:
        """Mask the secrets of another request too."""
        variables = SecretVariables(self._declared)
        kind, text = header(headers, "content-type") or "", decode_body(headers, body, decompressed)
        fields = header_fields(headers)
        variables.read_request(target or b"", fields, kind.encode(), text.text.encode())
        for raw in variables.values():
            sent = raw.decode(errors="replace")
            self._values |= {sent, Unescaped(sent).text}
            # Of `Bearer 123` and `sid=123`, an answer may repeat only the number.
            if len(words := sent.split()) == 2:
                self._values.add(words[1])
            self._values.update(value for _, value in cookie_pairs(sent) if not value.isalpha())

    def masked(self, text: str) -> str:
        """The text without these secrets, and without any other that it names."""
        return message_without_secrets(text, MASK, self._is_named, self._values)
