"""What the traffic showed of path parameters, in a form that holds for other operations too.

If `{repo}` of `GET /repos/{owner}/{repo}` came from `POST /user/repos`, so does that of every path
which begins alike, and most likely that of `/starred/{owner}/{repo}`.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from restmeter.suites.fields import field_name
from restmeter.suites.scenarios.data_flow import Link
from restmeter.suites.scenarios.naming import KEY_WORDS, collection_of, guess_meaning, stems
from restmeter.suites.scenarios.people import Mention

_VAGUE_NAMES = KEY_WORDS | stems("name index")


class Origin(NamedTuple):
    """An operation that made a value, and where the value then was."""

    operation: str
    source: str


class PathLessons:
    """Counts where the values of path parameters came from, for one `generate`."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, Counter[Origin | str]] = defaultdict(Counter)

    def learn(self, operation: str, links: Iterable[Link], mentions: Iterable[Mention]) -> None:
        """Take in a request that passed."""
        found: dict[str, Origin | str] = {m.field: m.fact for m in mentions if not m.span}
        for link in links:
            if link.created and not link.span:
                found[link.field] = Origin(link.edge.producer, link.source)
        for field, origin in found.items():
            for key in _keys(operation, field):
                self._seen[key][origin] += 1

    def usual(self, operation: str, field: str) -> Origin | str | None:
        """What makes a field's value, or which fact of an account it is. None if nothing showed."""
        counts = next(filter(None, map(self._seen.get, _keys(operation, field))), None)
        return counts.most_common(1)[0][0] if counts else None


def _keys(operation: str, field: str) -> list[Hashable]:
    """The path before a parameter, and then its name, if that says what it stands for."""
    if not field.startswith("/path/"):
        return []
    name = field_name(field)
    is_telling = set(guess_meaning(operation, field).words) - _VAGUE_NAMES
    return [collection_of(operation, name).segments, *[name] * bool(is_telling)]
