"""Notices GraphQL, whose errors come with status 200 and whose operations share one path."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import Note

_PATH = r"(?i)^[^?]*/(?:graphql|gql)(?:\.php|\.json|/v\d+)?/?(?:\?|$)"
_SPACE = r"(?:\s|\\[nrt])*"
_OPERATION = r'(?:query|mutation|subscription|fragment)\b[^"{]*'
_BODY = rf'"query"\s*:\s*"{_SPACE}(?:{_OPERATION})?\{{{_SPACE}(?:\w+|\.\.\.)(?:[\s({{}}:]|\\n)'


def noting_graphql(
    batches: Iterable[pa.RecordBatch], log: str, notes: list[Note]
) -> Iterator[pa.RecordBatch]:
    """Pass on a log's exchanges, and at the end note those of GraphQL that got a 2XX."""
    count = 0
    for batch in batches:
        if batch.num_rows:
            count += _count_successes(batch)
        yield batch
    if count:
        message = (
            f"{log} holds GraphQL, which is not measured. Such requests with a 2XX: {count:,}. "
            "GraphQL answers its errors with 200, so a crash there counts as no fault, and all "
            "its queries count as one operation."
        )
        notes.append(Note("graphql", message))


def _count_successes(batch: pa.RecordBatch) -> int:
    statuses = batch["status"]
    succeeded = pc.and_(pc.greater_equal(statuses, 200), pc.less(statuses, 300))
    by_path, by_body = (
        pc.match_substring_regex(batch[column].filter(succeeded), pattern).fill_null(False)
        for column, pattern in (("path", _PATH), ("request_body", _BODY))
    )
    return int(pc.or_(by_path, by_body).true_count)
