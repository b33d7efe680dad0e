"""The text of bodies that were compressed, or are in another character set than UTF-8."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.formats.bodies import decode_body
from restmeter.ingest.masks import as_mask, in_slices, spread_over_mask

# Headers under which a body may be something other than plain UTF-8.
_ENCODED = r"""(?im)^content-encoding|charset\s*=\s*["']?(?:[^u"']|u[^t]|utf-?[^8-])"""
_SIDES = ("request", "response")
_MESSAGES = tuple(f"{side}_{part}" for side in _SIDES for part in ("headers", "body"))

_Decoded = tuple[str | None, str | None, str | None]  # the two texts, and a problem


def with_decoded_bodies(exchanges: pa.Table, decompressed: bool) -> Iterator[pa.Table]:
    """The exchanges with the text of bodies that are not plain UTF-8, and why any has none."""
    marks = {f"{side}_encoded": _is_encoded(exchanges, side) for side in _SIDES}
    marked = pa.table(dict(zip(exchanges.column_names, exchanges.columns, strict=True)) | marks)

    def decode(row: tuple[Any, ...]) -> _Decoded:
        sent, sent_problem = _decode("request", row[:2], decompressed) if row[4] else (None, None)
        got, got_problem = _decode("response", row[2:4], decompressed) if row[5] else (None, None)
        return sent, got, got_problem or sent_problem

    slices = in_slices(marked, pc.or_(*marks.values()), (*_MESSAGES, *marks), decode)
    for piece, encoded, decoded in slices:
        yield _with_columns(piece.drop_columns([*marks]), encoded, decoded)


def _is_encoded(exchanges: pa.Table, side: str) -> pa.Array:
    has_body = as_mask(pc.greater(pc.binary_length(exchanges[f"{side}_body"]), 0))
    # Headers repeat a great deal, so each distinct set is searched once.
    distinct = exchanges[f"{side}_headers"].filter(has_body).combine_chunks().dictionary_encode()
    declared = pc.match_substring_regex(distinct.dictionary, _ENCODED).take(distinct.indices)
    return pc.replace_with_mask(has_body, has_body, declared.fill_null(False))


def _decode(
    side: str, message: tuple[bytes, bytes], decompressed: bool
) -> tuple[str | None, str | None]:
    headers, body = message
    text, problem = decode_body(headers, body, decompressed)
    return None if problem or text.encode() == body else text, problem and f"{side} body: {problem}"


def _with_columns(exchanges: pa.Table, encoded: pa.Array, decoded: list[_Decoded]) -> pa.Table:
    for index, name in enumerate(("request_decoded", "response_decoded", "body_problem")):
        values = spread_over_mask([row[index] for row in decoded], encoded, pa.large_string())
        exchanges = exchanges.append_column(name, values)
    return exchanges
