"""The text of bodies that were compressed, or are in another character set than UTF-8."""

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.formats.bodies import decode_body
from restmeter.ingest.masks import as_mask, masked_rows, spread_over_mask

# Headers under which a body may be something other than plain UTF-8.
_ENCODED = r"""(?im)^content-encoding|charset\s*=\s*["']?(?:[^u"']|u[^t]|utf-?[^8-])"""


def decoded_bodies(exchanges: pa.Table, decompressed: bool) -> dict[str, pa.Array]:
    """The text of the bodies that are not plain UTF-8, and why any could not be unpacked."""
    labels, problems = {}, []
    for side in ("request", "response"):
        headers, bodies = columns = (f"{side}_headers", f"{side}_body")
        has_body = as_mask(pc.greater(pc.binary_length(exchanges[bodies]), 0))
        # Headers repeat a great deal, so each distinct set is searched once.
        distinct = exchanges[headers].filter(has_body).combine_chunks().dictionary_encode()
        declared = pc.match_substring_regex(distinct.dictionary, _ENCODED).take(distinct.indices)
        encoded = pc.replace_with_mask(has_body, has_body, declared.fill_null(False))
        texts, found = [], []
        for header_lines, body in masked_rows(exchanges, columns, encoded):
            text, problem = decode_body(header_lines, body, decompressed)
            texts.append(None if problem or text.encode() == body else text)
            found.append(problem and f"{side} body: {problem}")
        labels[f"{side}_decoded"] = spread_over_mask(texts, encoded, pa.large_string())
        problems.append(spread_over_mask(found, encoded, pa.string()))
    return labels | {"body_problem": pc.coalesce(*reversed(problems))}
