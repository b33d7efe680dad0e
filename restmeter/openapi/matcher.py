"""Matches requests to operations by the default definitions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from operator import itemgetter

from restmeter.openapi.choosing import Chooser
from restmeter.openapi.path_items import ANY_METHOD
from restmeter.openapi.routes import UNNAMED, Shape
from restmeter.openapi.servers import base_path
from restmeter.openapi.specification import Operation, Specification
from restmeter.openapi.templates import (
    EMPTY,
    fits,
    fold_case,
    parse_template,
    split_target,
    without_matrix_parameters,
)
from restmeter.openapi.trie import Choose, Trie

UNDECIDED = -1  # the path alone does not tell the operation


class _Tries:
    """The templates of one method, in the order in which they are tried."""

    def __init__(self) -> None:
        self.verbs = Trie()  # those that end in `:verb`, if one of them has several segments before
        self.exact = Trie()
        self.loose = Trie()  # without empty segments, as are those below
        self.spanning = Trie()  # with parameters that take any number of segments
        self.unescaped = Trie()  # with `{name=shelves/*}`, for a value whose slashes are escaped
        self.unchecked = Trie()  # with one segment for a parameter whose `pattern` wants several


class Matcher:
    """Finds each request's operation in one specification.

    It is built once, and never changes. `base_paths` are tried beside those that the specification
    declares.
    """

    def __init__(
        self, spec: Specification, base_paths: Iterable[str] = (), *, ignore_case: bool = False
    ) -> None:
        base_paths = tuple(base_paths)
        self._ignore_case = ignore_case
        self.chooser = Chooser(spec.operations, ignore_case)
        self._tries = {op.method.encode().upper(): _Tries() for op in spec.operations}
        self._puts_verbs_first = any(op.route.spans and _has_verb(op) for op in spec.operations)
        self._other_methods = self._tries.get(ANY_METHOD.encode())
        for operation in spec.operations:
            own = self._tries[operation.method.encode().upper()]
            for tries in self._tries.values() if own is self._other_methods else [own]:
                self._add(tries, operation)
        self._matrix_names = {name.encode() for op in spec.operations for name in op.matrix_names}
        literal: defaultdict[int, set[tuple[bytes, ...]]] = defaultdict(set)
        templated: defaultdict[int, list[Shape]] = defaultdict(list)
        for path in {*spec.base_paths, *map(base_path, base_paths)} - {""}:
            base = self._folded(parse_template(path))
            if all(len(segment) == 1 for segment in base):
                literal[len(base)].add(tuple(segment[0] for segment in base))
            else:
                templated[len(base)].append(base)
        lengths = sorted({*literal, *templated}, reverse=True)
        self._bases = [(length, literal[length], templated[length]) for length in lengths]
        # Templates that differ only in case each keep the requests that are spelled like them.
        spelled = {op.id: op.route.shape() for op in spec.operations if ignore_case}
        self._shapes: dict[int | None, Shape] = {n: self._folded(s) for n, s in spelled.items()}
        has_twins = len({*spelled.values()}) > len({*self._shapes.values()})
        self._strict = Matcher(spec, base_paths) if has_twins else None

    def _add(self, tries: _Tries, operation: Operation) -> None:
        route = operation.route
        plain, widest = route.shape(), route.shape(spanning=True)
        forms = []
        if all(hole.name != UNNAMED for hole in route.holes) or not route.spans:
            forms += [(tries.exact, plain), (tries.loose, plain)]
        if self._puts_verbs_first and _has_verb(operation):
            forms.append((tries.verbs, widest))
        if route.spans:
            forms.append((tries.spanning, widest))
        if structured := [hole for hole in route.holes if "/" in hole.extent]:
            forms.append((tries.unescaped, widest))
            if all(hole.is_declared for hole in structured):
                forms.append((tries.unchecked, parse_template(operation.path)))
        for trie, shape in forms:
            kept = (s for s in self._folded(shape) if s != EMPTY or trie is tries.exact)
            trie.add(kept, operation.id, bool(operation.conditions))

    def _folded(self, shape: Shape) -> Shape:
        return tuple(tuple(map(fold_case, s)) for s in shape) if self._ignore_case else shape

    def match(
        self, method: bytes, target: bytes, headers: bytes | None = None, body: bytes | None = None
    ) -> int | None:
        """The id of the operation that a request belongs to. `target` is as it was sent."""
        facts = self.chooser.facts(target, headers, body)
        return self._find(method, target, partial(self.chooser.choose, facts))

    def match_path(self, method: bytes, path: bytes) -> int | None:
        """The first operation that a path fits, whatever query or header that one needs."""
        return self._find(method, path, itemgetter(0))

    def match_if_decided(self, method: bytes, path: bytes) -> int | None:
        """What `match` gives for every request with this path, or else UNDECIDED."""
        return self._find(method, path, _leave_undecided)

    def _find(self, method: bytes, target: bytes, choose: Choose) -> int | None:
        tries = self._tries.get(method) or self._tries.get(method.upper(), self._other_methods)
        if not tries:
            return None
        if 59 in target:  # ";", by number because that is the quickest test
            path = target.partition(b"?")[0]
            bare = re.sub(rb"(?<=[^/;]);[^/]*", b"", path)  # no segment is emptied
            forms = dict.fromkeys([without_matrix_parameters(path, self._matrix_names), path, bare])
            matches = (self._find_in(tries, form, choose) for form in forms)
            found = next((match for match in matches if match is not None), None)
        else:
            found = self._find_in(tries, target, choose)
        if self._strict and found is not None and found != UNDECIDED:
            spelled = self._strict._find(method, target, choose)
            if self._shapes.get(spelled) == self._shapes[found]:
                return spelled
        return found

    def _find_in(self, tries: _Tries, target: bytes, choose: Choose) -> int | None:
        if not (segments := split_target(target)):
            return None
        if self._ignore_case:
            segments = list(map(fold_case, segments))
        found = None
        if self._puts_verbs_first and b":" in segments[-1]:
            found = self._find_under_base_paths(tries.verbs, segments, [], choose)
        if found is None:
            found = self._find_under_base_paths(tries.exact, segments, [b""], choose)
        if found is None:
            segments = list(filter(None, segments))
            for trie in (tries.loose, tries.spanning, tries.unescaped, tries.unchecked):
                if trie.is_empty:
                    continue
                sent = _split_again(segments) if trie is tries.unescaped else segments
                if (found := self._find_under_base_paths(trie, sent, [], choose)) is not None:
                    break
        return found

    def _find_under_base_paths(
        self, trie: Trie, segments: list[bytes], root: list[bytes], choose: Choose
    ) -> int | None:
        for length, literal, templated in self._bases:
            if tuple(segments[:length]) in literal or (
                templated
                and len(segments) >= length
                and any(all(map(fits, base, segments)) for base in templated)
            ):
                found = trie.find(segments[length:] or root, choose)
                if found is not None:
                    return found
        return trie.find(segments, choose)


def _has_verb(operation: Operation) -> bool:
    """Whether it is one of Google's custom methods, such as `/{+name}:cancel`."""
    return ":" in operation.route.parts[-1].literals[-1]


def _leave_undecided(_: tuple[int, ...]) -> int:
    return UNDECIDED


def _split_again(segments: list[bytes]) -> list[bytes]:
    return list(filter(None, b"/".join(segments).split(b"/")))
