"""Finds the requests to secured operations that succeeded without credentials."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.conformance.security import CredentialFinder, needed_credentials
from restmeter.ingest.conformance.distinct import distinct_rows, of_operations, succeeded
from restmeter.openapi.schemas import Node
from restmeter.proxy_addons.redaction.replacements import PSEUDONYM

_SEARCHED = ("path", "request_headers", "request_body", "response_headers", "response_body")


class AnonymousRequests:
    """Gathers them over one run, since only the whole log shows whether it keeps credentials.

    Browsers strip those from a HAR, and an anonymised copy may have been made from one. Such a log
    is believed only if some request in it has the credentials that the operation asks for.
    """

    def __init__(self, root: Node, operations: list[Node], log_format: str) -> None:
        needs = (needed_credentials(root, operation) for operation in operations)
        self._needed = {number: places for number, places in enumerate(needs) if places}
        self._credentials = CredentialFinder(root)
        self._may_be_stripped, self._may_be_copy = log_format == "har", log_format == "recorded"
        self._seqs: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, exchanges: pa.Table) -> None:
        """Take in the next exchanges that were matched and answered."""
        if not self._needed:
            return
        if self._may_be_copy and not self._may_be_stripped:
            self._may_be_stripped = any(_has_pseudonyms(exchanges[name]) for name in _SEARCHED)
        secured = exchanges.filter(of_operations(exchanges, list(self._needed)))
        secured = secured.filter(pc.greater(pc.binary_length(secured["request_headers"]), 0))
        # A browser's preflight never has credentials.
        secured = secured.filter(pc.not_equal(secured["method"], b"OPTIONS"))
        queries = pc.replace_substring_regex(secured["path"], "^[^?]*", "", max_replacements=1)
        secured = secured.append_column("query", queries)
        judged = secured if self._may_be_stripped else succeeded(secured)
        in_form = pc.match_substring(judged["request_body"], "access_token=").fill_null(False)
        columns = ("operation_id", "status", "request_headers", "query")
        for number, status, headers, query, seqs in distinct_rows(
            judged.filter(pc.invert(in_form)), *columns
        ):
            if not self._credentials.has_credentials(headers, query) and 200 <= status < 300:
                self._seqs[number] += seqs

    def findings(self) -> Iterator[tuple[str | None, list[int]]]:
        """For each operation, a message and its requests. None stands for a log in doubt."""
        for number, seqs in self._seqs.items():
            needed = self._needed[number]
            is_sure = not self._may_be_stripped or self._credentials.saw & {*needed.values()}
            message = f"succeeded without credentials, but is secured by {', '.join(needed)}"
            yield message if is_sure else None, seqs


def _has_pseudonyms(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, rf"\*\*\*|{PSEUDONYM}")).as_py())
