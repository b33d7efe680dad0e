"""Labels each exchange with its operation, under both sets of definitions."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import Keep
from restmeter.ingest.masks import as_mask, masked_rows
from restmeter.ingest.path_forms import PathForms
from restmeter.openapi import Matcher, RestgymMatcher, Specification, inference
from restmeter.openapi.choosing import Chooser
from restmeter.openapi.matcher import UNDECIDED
from restmeter.openapi.templates import fold_case

_WORD_ENDS = b":;.("  # beside the slash
_REQUEST = ("method", "path", "request_headers", "request_body")


def needed_to_match(spec: Specification | None) -> Keep:
    """How much of a request it takes to tell a specification's operations apart."""
    chooser = Chooser(spec.operations if spec else (), ignore_case=False)
    return Keep.ALL if chooser.reads_forms else Keep(bool(chooser.header_names))


class OperationLabeller:
    """Finds the operations of one run's exchanges."""

    def __init__(self, spec: Specification, base_paths: tuple[str, ...], ignore_case: bool) -> None:
        self._matcher = Matcher(spec, base_paths, ignore_case=ignore_case)
        self._restgym = RestgymMatcher(spec)
        self._any_case = None if ignore_case else Matcher(spec, base_paths, ignore_case=True)
        self._forms = PathForms(spec, base_paths)
        self._words = _words_of_paths(spec, base_paths)

    def labels(self, exchanges: pa.Table) -> dict[str, pa.Array]:
        """The columns of `_store.requests` that name operations."""
        sent = _request_lines(exchanges)
        encoded = self._forms.reduce(sent)
        status = exchanges["status"].combine_chunks()
        succeeded = pc.and_(pc.greater_equal(status, 200), pc.less(status, 300))
        of_successes = _only(encoded if self._restgym.is_plain else sent, succeeded)
        ids = _match(self._matcher, encoded, exchanges)
        labels = {
            "operation_id": ids,
            "restgym_operation_id": _match_distinct(of_successes, self._restgym.match),
        }
        if self._any_case and len(odd := self._in_another_case(encoded.dictionary)):
            chosen = pc.is_in(encoded.indices, odd.cast(encoded.indices.type))
            other = _match(self._any_case, _only(encoded, chosen), exchanges)
            differs = pc.not_equal(other, ids.fill_null(UNDECIDED))
            labels["any_case_operation_id"] = pc.if_else(differs, other, None)
        return labels

    def _in_another_case(self, lines: pa.Array) -> pa.Array:
        """Where the lines are that have a word of the templates, but spelled otherwise.

        Only those are worth matching a second time.
        """
        for mark in (bytes([mark]) for mark in _WORD_ENDS):  # quicker than one regular expression
            lines = pc.replace_substring(lines, mark, b"/")
        split = pc.split_pattern(lines, b"/")
        words = split.flatten()
        folded, spelled = self._words
        is_known = pc.is_in(pc.ascii_lower(words.view(pa.string())).view(pa.binary()), folded)
        return pc.list_parent_indices(split).filter(pc.and_not(is_known, pc.is_in(words, spelled)))


class InferredLabeller:
    """Finds requests' operations among those inferred for one API."""

    def __init__(self, spec: Specification) -> None:
        self._matcher, self._forms = Matcher(spec), PathForms(spec)
        self._names = [operation.name for operation in spec.operations]
        self._ids = {operation.name: operation.id for operation in spec.operations}

    def operation_ids(self, requests: pa.Table) -> pa.Array:
        """The operation for each `method`, `path` and `route`."""
        ids = _match_distinct(
            self._forms.reduce(_request_lines(requests)), self._matcher.match_path
        )
        if requests["route"].null_count == len(requests):
            return ids
        lines = inference.routed_lines(requests)
        named = [
            self._named_by_route(*inference.split_routed_line(s))
            for s in lines.dictionary.to_pylist()
        ]
        return pc.coalesce(pa.array(named, pa.int32()).take(lines.indices), ids)

    def name(self, method: str, target: str, route: str | None = None) -> str:
        """One request's operation or, if it fits none, a guess."""
        sent, path = method.encode(errors="replace"), target.encode(errors="replace")
        found = self._named_by_route(method, route, path) if route else None
        if found is None:
            found = self._matcher.match_path(sent, path)
        return inference.guess_operation(method, target) if found is None else self._names[found]

    def _named_by_route(self, method: str, route: str, target: bytes) -> int | None:
        """Only a route that describes the whole path names the operation by itself."""
        fit = inference.fit_route(route, target)
        return self._ids.get(f"{method.upper()} {fit.template}") if fit and not fit.prefix else None


def _request_lines(exchanges: pa.Table) -> pa.DictionaryArray:
    """`METHOD path` for each exchange, without its query."""
    paths = pc.list_element(pc.split_pattern(exchanges["path"], "?", max_splits=1), 0)
    lines = pc.binary_join_element_wise(exchanges["method"], paths, b" ")
    return lines.combine_chunks().dictionary_encode()


def _only(lines: pa.DictionaryArray, chosen: pa.Array) -> pa.DictionaryArray:
    """The chosen lines, with NULL for the others, and a dictionary of just those."""
    numbers = pc.if_else(chosen, lines.indices, None).dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        numbers.indices, lines.dictionary.take(numbers.dictionary)
    )


def _words_of_paths(spec: Specification, base_paths: tuple[str, ...]) -> tuple[pa.Array, pa.Array]:
    """The words of the templates in lower case, and as written if they have only one spelling."""
    texts = [text for op in spec.operations for segment in op.route.shape() for text in segment]
    texts += [path.encode(errors="replace") for path in (*spec.base_paths, *base_paths)]
    spellings: dict[bytes, set[bytes]] = {}
    for word in (
        b"/".join(texts).translate(bytes.maketrans(_WORD_ENDS, b"/" * len(_WORD_ENDS))).split(b"/")
    ):
        spellings.setdefault(fold_case(word), set()).add(word)
    single = [word for words in spellings.values() if len(words) == 1 for word in words]
    return pa.array(list(spellings), pa.binary()), pa.array(single, pa.binary())


def _match(matcher: Matcher, lines: pa.DictionaryArray, exchanges: pa.Table) -> pa.Array:
    """The operation of each line. Where the path does not tell it, the whole request is asked."""
    ids = _match_distinct(lines, matcher.match_if_decided)
    undecided = as_mask(pa.chunked_array([pc.equal(ids, UNDECIDED)]))
    if not undecided.true_count:
        return ids
    columns = _REQUEST if matcher.chooser.reads_forms else _REQUEST[:3]
    decided = [matcher.match(*request) for request in masked_rows(exchanges, columns, undecided)]
    return pc.replace_with_mask(ids, undecided, pa.array(decided, pa.int32()))


def _match_distinct(
    lines: pa.DictionaryArray, match: Callable[[bytes, bytes], int | None]
) -> pa.Array:
    """The operation of each `METHOD path` line. Each distinct line is matched only once."""
    ids = [match(*line.split(b" ", 1)) for line in lines.dictionary.to_pylist()]
    return pa.array(ids, pa.int32()).take(lines.indices)
