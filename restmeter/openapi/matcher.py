"""Matches requests to operations by the default definitions."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from heapq import nlargest
from urllib.parse import quote

from restmeter.openapi.servers import base_path
from restmeter.openapi.specification import Specification
from restmeter.openapi.templates import Segment, fits, is_catch_all, parse_template, split_target
from restmeter.openapi.trie import Trie

_MAX_SUGGESTED_SEGMENTS = 8
_MAX_SUGGESTION_SAMPLE = 5000


class Matcher:
    """Finds each request's operation in one specification.

    It is built once, and never changes. `base_paths` are tried beside those that the specification
    declares.
    """

    def __init__(self, spec: Specification, base_paths: Iterable[str] = ()) -> None:
        self._tries: dict[bytes, tuple[Trie, Trie, Trie]] = {}
        for operation in spec.operations:
            method = operation.method.encode().upper()
            exact, loose, open_ended = self._tries.setdefault(method, (Trie(), Trie(), Trie()))
            template = parse_template(operation.path)
            tidy = [segment for segment in template if segment != (b"",)]
            exact.add(template, operation.id)
            loose.add(tidy, operation.id)
            if is_catch_all(operation.path):
                needs_one = operation.path.endswith("+}")
                open_ended.add(tidy if needs_one else tidy[:-1], operation.id, catch_all=True)
        literal: defaultdict[int, set[tuple[bytes, ...]]] = defaultdict(set)
        templated: defaultdict[int, list[tuple[Segment, ...]]] = defaultdict(list)
        for path in {*spec.base_paths, *map(base_path, base_paths)} - {""}:
            base = parse_template(path)
            if all(len(segment) == 1 for segment in base):
                literal[len(base)].add(tuple(segment[0] for segment in base))
            else:
                templated[len(base)].append(base)
        lengths = sorted({*literal, *templated}, reverse=True)
        self._bases = [(length, literal[length], templated[length]) for length in lengths]

    def match(self, method: bytes, path: bytes) -> int | None:
        """The id of the operation that a request belongs to. `path` is the target as sent."""
        tries = self._tries.get(method) or self._tries.get(method.upper())
        segments = split_target(path)
        if not tries or not segments:
            return None
        exact, loose, open_ended = tries
        found = self._find_under_base_paths(exact, segments, [b""])
        if found is None:
            segments = list(filter(None, segments))
            found = self._find_under_base_paths(loose, segments, [])
        return self._find_under_base_paths(open_ended, segments, []) if found is None else found

    def _find_under_base_paths(
        self, trie: Trie, segments: list[bytes], root: list[bytes]
    ) -> int | None:
        for length, literal, templated in self._bases:
            if tuple(segments[:length]) in literal or (
                templated
                and len(segments) >= length
                and any(all(map(fits, base, segments)) for base in templated)
            ):
                found = trie.find(segments[length:] or root)
                if found is not None:
                    return found
        return trie.find(segments)


def suggest_base_path(
    spec: Specification, unmatched: Iterable[tuple[bytes, bytes, int]]
) -> str | None:
    """The prefix that would mend most of these requests, given as method, target and count."""
    matcher = Matcher(replace(spec, base_paths=()))
    # Any path at all ends in something that `/` or `/{id}` fits, so those prove nothing.
    telling = {op.id for op in spec.operations if any(map(any, parse_template(op.path)))}
    common = nlargest(_MAX_SUGGESTION_SAMPLE, unmatched, key=lambda request: request[2])
    mended: Counter[str] = Counter()
    proven = set()
    for method, path, count in common:
        segments = [quote(part, safe="") for part in split_target(path) if part]
        for length in range(1, min(len(segments), _MAX_SUGGESTED_SEGMENTS) + 1):
            found = matcher.match(method, ("/" + "/".join(segments[length:])).encode())
            if found is not None:
                prefix = "/" + "/".join(segments[:length])
                mended[prefix] += count
                if found in telling or not telling:
                    proven.add(prefix)
    best = min(proven, key=lambda prefix: (-mended[prefix], len(prefix), prefix), default=None)
    return best if best and 2 * mended[best] > sum(count for _, _, count in common) else None
