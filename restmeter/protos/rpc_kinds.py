"""The four kinds of gRPC method."""

from enum import StrEnum


class RpcKind(StrEnum):
    """Which sides of a method are streams. A specification holds the value."""

    UNARY = "unary"
    SERVER_STREAMING = "server-streaming"
    CLIENT_STREAMING = "client-streaming"
    BIDIRECTIONAL = "bidirectional"


STREAMS_IN = (RpcKind.CLIENT_STREAMING, RpcKind.BIDIRECTIONAL)
STREAMS_OUT = (RpcKind.SERVER_STREAMING, RpcKind.BIDIRECTIONAL)
