"""Finds what a specification has left out that would mend unmatched requests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from heapq import nlargest
from urllib.parse import quote

from restmeter.openapi.extents import SEVERAL
from restmeter.openapi.matcher import Matcher
from restmeter.openapi.routes import Hole, Route
from restmeter.openapi.specification import Operation, Specification
from restmeter.openapi.templates import split_target

_MAX_SUGGESTED_SEGMENTS = 8
_MAX_SUGGESTION_SAMPLE = 5000


def suggest_base_path(
    spec: Specification, unmatched: Iterable[tuple[bytes, bytes, int]], *, ignore_case: bool = False
) -> str | None:
    """The prefix that would mend most of these requests, given as method, target and count."""
    matcher = Matcher(replace(spec, base_paths=()), ignore_case=ignore_case)
    # Any path at all ends in something that `/` or `/{id}` fits, so those prove nothing.
    telling = {op.id for op in spec.operations if any(map(any, op.route.shape()))}
    common = nlargest(_MAX_SUGGESTION_SAMPLE, unmatched, key=lambda request: request[2])
    mended: Counter[str] = Counter()
    proven = set()
    for method, path, count in common:
        segments = [quote(part, safe="") for part in split_target(path) if part]
        for length in range(1, min(len(segments), _MAX_SUGGESTED_SEGMENTS) + 1):
            found = matcher.match_path(method, ("/" + "/".join(segments[length:])).encode())
            if found is not None:
                prefix = "/" + "/".join(segments[:length])
                mended[prefix] += count
                if found in telling or not telling:
                    proven.add(prefix)
    best = min(proven, key=lambda prefix: (-mended[prefix], len(prefix), prefix), default=None)
    return best if best and 2 * mended[best] > sum(count for _, _, count in common) else None


def suggest_slashes(
    spec: Specification, unmatched: Iterable[tuple[bytes, bytes, int]]
) -> Operation | None:
    """The operation that would take most of these requests if its last parameter held slashes."""
    widened = tuple(
        replace(op, route=Route.parse(op.path, {hole.name: Hole(hole.name, SEVERAL)}))
        for op in spec.operations
        for hole in op.route.parts[-1].holes[-1:]
        if len(op.route.parts) > 1
    )
    matcher, mended = Matcher(replace(spec, operations=widened)), Counter[int | None]()
    for method, path, count in unmatched:
        mended[matcher.match_path(method, path)] += count
    best, count = next(iter(mended.most_common(1)), (None, 0))
    return spec.operations[best] if best is not None and 2 * count > mended.total() else None
