"""Tells a field that a gRPC answer has lost from one that protobuf leaves out, as it is zero."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from restmeter.openapi.grpc_part import messages_in

if TYPE_CHECKING:
    from restmeter.protos.messages import Messages

_KEY = re.compile(r"\.((?:\\.|[^.\[\\])*)", re.DOTALL)
_BEYOND_CHANCE = 3  # messages in which a field that was never zero now always is
# These are zero whenever the server has less data, whatever the tests are.
_COUNT = re.compile(
    r"(?:^|_)(?:count|total|num|deleted|removed|updated|affected|matched|remaining)(?:_|$)",
    re.IGNORECASE,
)


class MessageFields(NamedTuple):
    """What one method's answer declares. A field is named by a path such as `$.items[].id`."""

    messages: "Messages"
    method: str
    has_same_tests: bool  # as the baseline

    def lacks(self, path: str) -> bool:
        try:
            self._zero_value(path)
        except KeyError:
            return True
        return False

    def may_be_zero(self, path: str, messages: int) -> bool:
        """Whether it is no news that a declared field is in none of so many messages.

        The wire cannot tell a zero from a field that the server no longer fills. So a text, a
        number or an enum counts as lost only if the very tests that always got one now never do.
        The same goes for a nested message in a list, whose items are whatever the server has.
        """
        is_in_list = "[]" in path.removeprefix("$[]")  # the first is a stream
        if (zero := self._zero_value(path)) is None and not is_in_list:
            return False
        is_plain = isinstance(zero, bool | list | dict) or _COUNT.search(path.rpartition(".")[2])
        return bool(is_plain or not self.has_same_tests or messages < _BEYOND_CHANCE)

    def _zero_value(self, path: str) -> Any:
        keys = [re.sub(r"\\(.)", r"\1", key) for key in _KEY.findall(path)]
        return self.messages.zero_in_answer(self.method, keys)


def fields_of_method(
    document: str | None, operation: str, has_same_tests: bool
) -> MessageFields | None:
    """None unless the operation is a gRPC method of this specification."""
    messages, path = messages_in(document), operation.removeprefix("POST ")
    if messages and messages.message_type(path, "response"):
        return MessageFields(messages, path, has_same_tests)
    return None
