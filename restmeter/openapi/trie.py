"""Finds the best of many path templates in one walk."""

from collections.abc import Callable, Iterable

from restmeter.openapi.templates import ANY_SEGMENTS, PARAMETER, Segment, fits

# Picks one of the operations that fit equally well, or none of them.
Choose = Callable[[tuple[int, ...]], int | None]


class Trie:
    """The templates of one method, by segment."""

    __slots__ = (
        "is_conditional",
        "is_empty",
        "literals",
        "loops",
        "operations",
        "parameter",
        "partials",
        "size",
        "span",
    )

    def __init__(self, size: int = 0, *, loops: bool = False) -> None:
        self.literals: dict[bytes, Trie] = {}
        self.partials: dict[Segment, Trie] = {}
        self.parameter: Trie | None = None
        self.span: Trie | None = None  # reached without a segment
        self.loops = loops  # whether any further segment may stay here
        self.size = size  # how many segments it takes at the least to come here
        self.operations: tuple[int, ...] = ()
        self.is_conditional = False  # whether one of those operations has conditions
        self.is_empty = True  # of the root

    def add(self, template: Iterable[Segment], operation: int, is_conditional: bool) -> None:
        """Add an operation's template. Of two equal templates, the one added first is preferred."""
        node, self.is_empty = self, False
        for segment in template:
            if len(segment) == 1:
                node = node.literals.setdefault(segment[0], Trie(node.size + 1))
            elif segment == PARAMETER:
                node.parameter = node.parameter or Trie(node.size + 1)
                node = node.parameter
            elif segment != ANY_SEGMENTS:
                node = node.partials.setdefault(segment, Trie(node.size + 1))
            elif not node.loops:
                node.span = node.span or Trie(node.size, loops=True)
                node = node.span
        node.operations += (operation,)
        node.is_conditional |= is_conditional

    def find(self, segments: list[bytes], choose: Choose) -> int | None:
        """The operation whose template fits these segments best, or None.

        It takes the best branch at each step, and searches only if that passed over another.
        `choose` is asked only about operations that have conditions.
        """
        node, had_choice = self, False
        for text in segments:
            if node.span:
                return self._search_all_branches(segments, choose)
            if child := node.literals.get(text):
                if node.parameter or node.partials:
                    had_choice = True
                node = child
            elif node.partials:
                return self._search_all_branches(segments, choose)
            elif node.parameter and text:
                node = node.parameter
            else:
                break
        else:
            if node.is_conditional and (chosen := choose(node.operations)) is not None:
                return chosen
            if node.operations and not node.is_conditional:
                return node.operations[0]
            had_choice = had_choice or bool(node.span)
        return self._search_all_branches(segments, choose) if had_choice else None

    def _search_all_branches(self, segments: list[bytes], choose: Choose) -> int | None:
        """Depth first over groups of nodes that rank the same so far.

        No node is seen twice at one depth.
        """
        stack: list[tuple[list[Trie], int]] = [([self], 0)]
        tried: set[tuple[Trie, int]] = set()
        while stack:
            nodes, depth = stack.pop()
            nodes += [node.span for node in nodes if node.span]
            nodes = [node for node in dict.fromkeys(nodes) if (node, depth) not in tried]
            tried.update((node, depth) for node in nodes if node.loops)
            if depth == len(segments):
                if (found := _best_ending(nodes, choose)) is not None:
                    return found
                continue
            text = segments[depth]
            fitting = [(p, c) for node in nodes for p, c in node.partials.items() if fits(p, text)]
            verbs = sorted({part[-1].count(b":") for part, _ in fitting})  # `:a:b` before `:b`
            for group in (  # the worst first, to be popped last
                [node.parameter for node in nodes if node.parameter and text]
                + [node for node in nodes if node.loops],
                *([c for part, c in fitting if part[-1].count(b":") == n] for n in verbs),
                [node.literals[text] for node in nodes if text in node.literals],
            ):
                if group:
                    stack.append((group, depth + 1))
        return None


def _best_ending(nodes: list[Trie], choose: Choose) -> int | None:
    """Of the operations that end at these nodes, the one that leaves least to its wildcards."""
    ranked = sorted((-node.size, number) for node in nodes for number in node.operations)
    if any(node.is_conditional for node in nodes):
        return choose(tuple(number for _, number in ranked))
    return ranked[0][1] if ranked else None
