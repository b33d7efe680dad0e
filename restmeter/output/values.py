"""Arrow columns as the few kinds of value that JSON has, which all text formats start from."""

import json
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pyarrow import types

Convert = Callable[[Any], Any]
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ALREADY_PLAIN = (pa.string(), pa.large_string(), pa.float64())
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """One column of a result, as plain Python values."""

    name: str
    values: list[Any]
    is_number: bool
    is_time: bool


def columns_of(rows: pa.Table) -> list[Column]:
    """The columns of `rows`. A repeated name gets a suffix, or JSON would lose a column."""
    columns: list[Column] = []
    for name, column in zip(_distinct_names(rows.column_names), rows.columns, strict=True):
        kind = column.type
        stored, convert = _conversion(kind)
        values = []
        for chunk in column.chunks:
            values += (chunk if stored == kind else chunk.view(stored)).to_pylist()
        if not (types.is_integer(kind) or kind in _ALREADY_PLAIN):
            values = list(map(convert, values))
        is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
        columns.append(Column(name, values, is_number, types.is_temporal(kind)))
    return columns


def as_json(value: Any, ascii_only: bool = True) -> str:
    """Unlike `json.dumps`, this keeps every digit of a decimal and never writes NaN."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=ascii_only)
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "null"
    if type(value) in (int, float):
        return str(value)
    if isinstance(value, list):
        return "[" + ", ".join(as_json(item, ascii_only) for item in value) + "]"
    if isinstance(value, dict):
        pairs = (f"{as_json(k, ascii_only)}: {as_json(v, ascii_only)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    return as_text(value)


def as_text(value: Any) -> str:
    """A value other than NULL, in full and not yet escaped."""
    if type(value) in (str, int, float):  # nearly every cell
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        return format(value, "f")
    return as_json(value, ascii_only=False) if isinstance(value, list | dict) else str(value)


def _distinct_names(names: list[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        free, count = name, 0
        while free in distinct or (count and free in names):
            count += 1
            free = f"{name}_{count}"
        distinct.append(free)
    return distinct


def _conversion(kind: pa.DataType) -> tuple[pa.DataType, Convert]:
    """The type to view `kind` as, and what makes plain values of that view's.

    Times are read as integers, since `datetime` holds neither nanoseconds nor SQL's infinity.
    """
    stored, convert = _conversion_of_non_null(kind)
    return stored, lambda value: None if value is None else convert(value)


def _conversion_of_non_null(kind: pa.DataType) -> tuple[pa.DataType, Convert]:
    if types.is_timestamp(kind):
        return pa.int64(), lambda ticks: _iso_timestamp(ticks, _PER_SECOND[kind.unit])
    if types.is_date32(kind):
        return pa.int32(), lambda days: _iso_timestamp(days * 86400, 1).partition("T")[0]
    if types.is_float32(kind):
        return kind, _shortest_float32
    if types.is_struct(kind):
        names = _distinct_names([child.name for child in kind])
        parts = dict(zip(names, (_conversion(child.type) for child in kind), strict=True))
        stored = pa.struct([(name, part[0]) for name, part in parts.items()])
        return stored, lambda row: {name: part[1](row[name]) for name, part in parts.items()}
    if types.is_map(kind):
        (key_type, key), (item_type, item) = _conversion(kind.key_type), _conversion(kind.item_type)
        stored = pa.map_(kind.key_field.with_type(key_type), item_type)
        return stored, lambda pairs: {as_text(key(k)): item(v) for k, v in pairs}
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        item_type, item = _conversion(kind.value_type)
        size = getattr(kind, "list_size", -1)
        stored = (
            pa.large_list(item_type) if types.is_large_list(kind) else pa.list_(item_type, size)
        )
        return stored, lambda items: [item(value) for value in items]
    return kind, _plain_value


def _plain_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float | Decimal):
        return value
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, pa.MonthDayNano):
        seconds = as_text(Decimal(value.nanoseconds).scaleb(-9).normalize())
        return f"P{value.months}M{value.days}DT{seconds}S".replace("P0M", "P").replace("P0D", "P")
    if isinstance(value, timedelta):
        return f"PT{value.total_seconds()}S"
    if isinstance(value, list):
        return [_plain_value(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain_value(item) for name, item in value.items()}
    return str(value)


def _iso_timestamp(ticks: int, per_second: int) -> str:
    seconds, fraction = divmod(ticks, per_second)
    digits = f".{fraction:0{len(str(per_second)) - 1}}" if fraction else ""
    try:
        if abs(ticks) < 2**63 - 1:
            return f"{(_EPOCH + timedelta(seconds=seconds)).isoformat()}{digits}Z"
    except OverflowError:
        pass
    return "infinity" if ticks > 0 else "-infinity"


def _shortest_float32(value: float) -> float:
    """0.1 stored in 32 bits should print as 0.1, not as 0.10000000149011612."""
    for digits in (6, 7, 8):
        short = float(f"{value:.{digits}g}")
        if abs(short) < 3.4e38 and struct.pack("f", short) == struct.pack("f", value):
            return short
    return value
