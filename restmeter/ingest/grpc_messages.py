"""Puts the JSON of gRPC calls in the place of their bodies, and keeps the frames beside it."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import ANSWERED
from restmeter.ingest.masks import as_mask, in_slices, spread_over_mask
from restmeter.openapi import Specification
from restmeter.openapi.grpc_part import messages_in
from restmeter.protos.bodies import transcode
from restmeter.protos.sides import SIDES
from restmeter.proxy_addons.grpc_calls import (
    CONTENT_TYPE,
    GRPC_HEADERS,
    REFLECTION_PATH,
    TE_HEADER,
    UNIMPLEMENTED,
)
from restmeter.proxy_addons.journal import Row

METHOD_PATH = r"^/[\w.]+/\w+$"
_READ = ("path", "status", *(f"{s}_{p}" for s in SIDES for p in ("headers", "body", "size")))
# What is made of each call. A column stays as it is where this has NULL.
_MADE = pa.schema(
    {f"{side}_{part}": pa.binary() for side in SIDES for part in ("body", "frames")}
    | {f"{side}_{part}": pa.int64() for side in SIDES for part in ("size", "frames_size")}
    | dict.fromkeys(("response_decoded", "body_problem"), pa.large_string())
)
_UNIMPLEMENTED = rf"(?im)^grpc-status: *{UNIMPLEMENTED}\b"


def with_json_messages(exchanges: pa.Table, spec: Specification | None) -> Iterator[pa.Table]:
    """The exchanges with the `*_frames` columns of `_store.requests`, if some are calls."""
    if not (calls := are_calls(exchanges)).true_count:
        yield exchanges
        return
    messages = messages_in(spec.document if spec else None)

    def make(logged: tuple[Any, ...]) -> tuple[Any, ...]:
        row = Row(0, **dict(zip(_READ, logged, strict=True)))
        plain, whole_failure, problem = transcode(row, messages)
        made: dict[str, Any] = {"response_decoded": whole_failure, "body_problem": problem}
        for side in SIDES:
            body, size = f"{side}_body", f"{side}_size"
            if getattr(plain, body) is not getattr(row, body):
                made |= {body: getattr(plain, body), size: getattr(plain, size)}
                made[f"{side}_frames"] = frames = getattr(row, body) or b""
                made[f"{side}_frames_size"] = getattr(row, size) or len(frames)
        return tuple(map(made.get, _MADE.names))

    for piece, chosen, made in in_slices(exchanges, calls, _READ, make):
        columns = dict(zip(piece.column_names, piece.columns, strict=True))
        for index, field in enumerate(_MADE):
            new = spread_over_mask([row[index] for row in made], chosen, field.type)
            old = columns.get(field.name)
            columns[field.name] = new if old is None else pc.coalesce(new.cast(old.type), old)
        yield pa.table(columns)


def as_surveyed(exchanges: pa.Table) -> pa.Table:
    """The exchanges to infer operations from. A method that the API has is its own route."""
    if not (calls := are_calls(exchanges)).true_count:
        return exchanges
    exists = pc.and_(
        pc.is_in(exchanges["outcome"], pa.array(ANSWERED)),
        pc.match_substring_regex(exchanges["path"], METHOD_PATH),
    )
    for condition in (
        pc.invert(pc.starts_with(exchanges["path"], REFLECTION_PATH)),
        pc.match_substring_regex(exchanges["response_headers"], GRPC_HEADERS),
        pc.invert(pc.match_substring_regex(exchanges["response_headers"], _UNIMPLEMENTED)),
    ):
        exists = pc.and_(exists, condition)
    is_method = pc.and_(calls, as_mask(exists))
    routes = pc.if_else(is_method, exchanges["path"], None).cast(pa.string())
    if "route" in exchanges.column_names:
        routes, exchanges = pc.coalesce(routes, exchanges["route"]), exchanges.drop_columns("route")
    return exchanges.append_column("route", routes).filter(pc.or_(pc.invert(calls), is_method))


def are_calls(exchanges: pa.Table) -> pa.Array:
    """Which exchanges are gRPC calls, of those whose headers are there."""
    headers = exchanges["request_headers"]
    # Much quicker than the whole expressions, and also than Arrow's search for a plain text.
    may_be = as_mask(pc.match_substring_regex(headers, CONTENT_TYPE))
    if not may_be.true_count:
        return may_be
    has = (
        pc.match_substring_regex(headers.filter(may_be), line) for line in (GRPC_HEADERS, TE_HEADER)
    )
    are = as_mask(pc.and_(*has))
    return pc.replace_with_mask(may_be, may_be, are)
