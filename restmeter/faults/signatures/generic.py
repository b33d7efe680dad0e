"""Knows the messages that say only that something failed."""

import re
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+")
_QUOTED_NAME = re.compile(r"""(?<!\w)(["'])[A-Za-z_]+\1""")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# The words of the 5XX reason phrases and of the stock pages of servers and frameworks.
_STOCK_WORDS = """
    a about access accessing administrator again an and apache application are as at available bad
    be been being but by came code complete condition contact could description developers
    either encountered err error errors exception explicit failed failure fallback false for from
    fulfil fulfill fulfilling gateway generic had handling happened has have http if implemented
    in informed internal is issue it later mapping message misconfiguration nginx no none not
    notified null occured occurred of on oops or our out overloaded page persists please problem
    process processing prevented programmatic reason report request retry s seeing server service
    so some something sorry status support team temporarily that the there this time timeout to
    try type unable unavailable uncaught undefined unexpected unhandled unknown uri was we went
    were while whitelabel with wrong you your
"""
_STOCK = frozenset(_STOCK_WORDS.split())
# All that gRPC's libraries say of a crash, a passed deadline or a method without a handler.
_OF_GRPC = re.compile(
    r"(?i)(?:application error processing rpc|exception was thrown by handler"
    r"|exception (?:calling application|iterating responses)|(?:context )?deadline exceeded"
    r"|(?:the )?method (?:is )?(?:not implemented|unimplemented|not found))[.!: ]*"
)
_DATE = re.compile(r"^[A-Z][a-z]{2} [A-Z][a-z]{2} \d\d [\d:]{8} \S{1,9} \d{4}")


def says_nothing(message: str) -> bool:
    """Whether a message has only stock words, as "Internal Server Error" does."""
    return len(message) < 600 and _is_stock(message)


@lru_cache(maxsize=1024)
def _is_stock(message: str) -> bool:
    if _QUOTED_NAME.search(message):  # as in KeyError: 'status'
        return False
    if _OF_GRPC.fullmatch(message):
        return True
    words = _WORD.finditer(_DATE.sub("", message))
    return all(_STOCK.issuperset(_CAMEL.sub(" ", word[0]).lower().split()) for word in words)
