"""Reads names and comments out of SQL, with DuckDB's own tokenizer."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

_SCHEMAS = (b"main.", b"_store.")


class Token(NamedTuple):
    """A word, a sign, a string or a comment, and the byte that it starts at."""

    text: str
    start: int

    @property
    def is_comment(self) -> bool:
        return self.text.startswith("--")


def tokens(sql: str) -> Iterator[Token]:
    data = sql.encode()
    return (Token(data[a:b].decode().strip(), a) for a, b in pairwise(_boundaries(sql)))


def qualified_names(sql: str) -> list[str]:
    """Each `main.name` and `_store.name` in the code, but none in its strings or comments."""
    data, bounds = sql.encode(), _boundaries(sql)
    spans = zip(bounds, bounds[3:], strict=False)  # a schema, a dot and a name
    return [data[a:b].decode().strip() for a, b in spans if data.startswith(_SCHEMAS, a)]


@cache
def _boundaries(sql: str) -> list[int]:
    """Where each token starts, and where the last one ends."""
    import duckdb  # here, since the help page reads the registry beside this file

    return [*(start for start, _ in duckdb.tokenize(sql)), len(sql.encode())]
