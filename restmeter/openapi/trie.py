"""Finds the best of many path templates in one walk."""

from collections.abc import Iterable

from restmeter.openapi.templates import PARAMETER, Segment, fits


class Trie:
    """The templates of one method, by segment."""

    __slots__ = ("catch_all", "literals", "operation", "parameter", "partials")

    def __init__(self) -> None:
        self.literals: dict[bytes, Trie] = {}
        self.partials: dict[Segment, Trie] = {}
        self.parameter: Trie | None = None
        self.operation: int | None = None
        self.catch_all: int | None = None

    def add(self, template: Iterable[Segment], operation: int, catch_all: bool = False) -> None:
        """Add an operation's template. Of two equal templates, the one added first stays."""
        node = self
        for segment in template:
            if len(segment) == 1:
                node = node.literals.setdefault(segment[0], Trie())
            elif segment == PARAMETER:
                node.parameter = node.parameter or Trie()
                node = node.parameter
            else:
                node = node.partials.setdefault(segment, Trie())
        if catch_all and node.catch_all is None:
            node.catch_all = operation
        elif not catch_all and node.operation is None:
            node.operation = operation

    def find(self, segments: list[bytes]) -> int | None:
        """The operation whose template fits these segments best, or None.

        It takes the best branch at each step, and searches only if that passed over another.
        """
        node, had_choice = self, False
        for text in segments:
            if child := node.literals.get(text):
                if node.parameter or node.partials or node.catch_all is not None:
                    had_choice = True
                node = child
            elif node.partials or node.catch_all is not None:
                return self._search_all_branches(segments)
            elif node.parameter and text:
                node = node.parameter
            else:
                break
        else:
            if node.operation is not None:
                return node.operation
            if node.catch_all is not None:
                return node.catch_all
        return self._search_all_branches(segments) if had_choice else None

    def _search_all_branches(self, segments: list[bytes]) -> int | None:
        """Depth first over groups of nodes that rank the same so far. No node is seen twice."""
        stack: list[tuple[list[Trie], int] | int] = [([self], 0)]
        while stack:
            entry = stack.pop()
            if isinstance(entry, int):
                return entry
            nodes, depth = entry
            if rest := [node.catch_all for node in nodes if node.catch_all is not None]:
                stack.append(min(rest))
            if depth == len(segments):
                if ends := [node.operation for node in nodes if node.operation is not None]:
                    return min(ends)
                continue
            text = segments[depth]
            for group in (  # the worst first, to be popped last
                [node.parameter for node in nodes if node.parameter and text],
                [c for node in nodes for part, c in node.partials.items() if fits(part, text)],
                [node.literals[text] for node in nodes if text in node.literals],
            ):
                if group:
                    stack.append((group, depth + 1))
        return None
