"""What takes protobuf: reading `.proto` files and descriptors, and messages as JSON.

Its libraries are an optional extra, so a module that imports them follows `require_libraries`.
"""

from importlib.util import find_spec

from restmeter.errors import RestmeterError

INSTALL = "In restmeter's clone, run: pip install '.[grpc]'"


def has_libraries() -> bool:
    try:
        return all(map(find_spec, ("google.protobuf", "google.rpc", "grpc_tools")))
    except ModuleNotFoundError:  # there is no `google` at all
        return False


def require_libraries(reason: str) -> None:
    """`reason` is the start of a sentence, such as `reading api.proto`."""
    if not has_libraries():
        raise RestmeterError(f"{reason} needs the gRPC libraries. {INSTALL}")
