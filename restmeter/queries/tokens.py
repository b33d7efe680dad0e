"""Reads names and comments out of SQL, with DuckDB's own tokenizer."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

_SCHEMAS = ("main", "_store")


class Token(NamedTuple):
    text: str
    start: int  # in bytes

    @property
    def is_comment(self) -> bool:
        return self.text.startswith("--")


@cache
def tokens(sql: str) -> list[Token]:
    import duckdb  # here, since the help page reads the registry beside this file

    data = sql.encode()
    starts = [start for start, _ in duckdb.tokenize(sql)]
    return [Token(data[a:b].decode().strip(), a) for a, b in pairwise([*starts, len(data)])]


def qualified_names(sql: str) -> list[str]:
    """Each `main.name` and `_store.name` in the code, but none in its strings or comments."""
    words = [token.text for token in tokens(sql)]
    triples = zip(words, words[1:], words[2:], strict=False)
    return [
        f"{schema}.{name}" for schema, dot, name in triples if dot == "." and schema in _SCHEMAS
    ]
