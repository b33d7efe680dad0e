"""Seeded values for a JSON schema, from hypothesis-jsonschema."""

import json
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import configuration, strategies
from hypothesis.internal.conjecture import providers


def draw(schema: dict[str, Any], count: int, seed: int) -> list[Any]:
    """Up to `count` distinct values. None at all if nothing fits the schema."""
    found: dict[str, Any] = {}
    formats = {"uuid": strategies.uuids(version=4).map(str)}
    with _isolated():
        from hypothesis_jsonschema import from_schema  # even importing it writes files

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(
            strategies.deferred(lambda: from_schema(schema, custom_formats=formats, codec="ascii"))
        )
        def collect(value: Any) -> None:
            found[json.dumps(value, sort_keys=True)] = value

        with suppress(Exception):  # each invalid schema or foreign pattern has its own error
            collect()
    return [json.loads(text) for text in found]


def matching(pattern: str, count: int, seed: int) -> list[str]:
    """Texts that match a regular expression as a whole."""
    schema = {"type": "string", "pattern": rf"\A(?:{pattern})\Z"}
    return draw(schema, count, seed)


@contextmanager
def _isolated() -> Iterator[None]:
    """Hypothesis would write to the current folder, and mix in constants of imported modules.

    Those differ from one program to the next, and the same seed must give the same suite.
    """
    home = configuration.storage_directory(intent_to_write=False)
    empty = providers.Constants()  # type: ignore[attr-defined]
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore"),
        mock.patch.object(providers, "_get_local_constants", return_value=empty),
        mock.patch.object(providers, "CONSTANTS_CACHE", {}),
    ):
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(getattr(home, "path", None))
