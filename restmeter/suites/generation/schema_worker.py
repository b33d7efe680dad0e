"""The program that draws values with Hypothesis, in a process that `schema_values` starts.

Each line of its input is a JSON request, and each line of its output the JSON answer. It imports
nothing of restmeter, since Hypothesis would draw on the constants of an editable install.
"""

import gc
import json
import os
import signal
import sys
import tempfile
import warnings
from contextlib import suppress
from typing import Any

_MOST_STRATEGIES = 2000
_PLAIN_SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}


def serve() -> None:
    """Answer requests until the input ends, or until SIGTERM."""
    answers, sys.stdout = sys.stdout, sys.stderr
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed
    warnings.simplefilter("ignore")
    gc.set_threshold(50_000)  # imports and draws leave little garbage to search for
    with tempfile.TemporaryDirectory(prefix="restmeter-") as folder:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = folder
        _prepare()
        for line in sys.stdin:
            try:
                answer: dict[str, Any] = {"values": _draw(**json.loads(line))}
            except Exception as error:
                answer = {"error": f"{type(error).__name__}: {error}"}
            print(json.dumps(answer), file=answers, flush=True)


def _prepare() -> None:
    """Load the libraries and draw once, while the parent is still busy.

    The shortcuts change no value. If a library has no place for one, drawing is only slower.
    """
    for shortcut in (_skip_source_checks, _list_ascii_quickly, _reuse_strategies):
        with suppress(Exception):
            shortcut()
    with suppress(Exception):  # each request will report it
        _draw(_PLAIN_SCHEMA, 1, 0)


def _skip_source_checks() -> None:
    """For the sake of a warning, Hypothesis parses a function's source for each object it draws."""
    from hypothesis.strategies._internal import core

    vars(core)["is_first_param_referenced_in_function"] = lambda _: True


def _list_ascii_quickly() -> None:
    """Hypothesis would try to encode all of Unicode. It keeps the list that it makes here."""
    from hypothesis.internal import charmap

    highest, sys.maxunicode = sys.maxunicode, 127
    try:
        charmap.intervals_from_codec("ascii")
    finally:
        sys.maxunicode = highest


def _reuse_strategies() -> None:
    """hypothesis-jsonschema makes a field's strategy anew for each value that it draws."""
    from hypothesis_jsonschema import _from_schema

    make, made = vars(_from_schema)["__from_schema"], dict[str, Any]()

    def strategy_for(schema: Any, *more: Any, **options: Any) -> Any:  # only the schema varies
        if (strategy := made.get(key := json.dumps(schema))) is None:
            if len(made) >= _MOST_STRATEGIES:
                made.clear()
            strategy = made[key] = make(json.loads(key), *more, **options)
        return strategy

    vars(_from_schema)["__from_schema"] = strategy_for


def _draw(schema: dict[str, Any], count: int, seed: int) -> list[Any]:
    """Distinct values for a schema. Raises only if the libraries fail on a plain one too."""
    # Only now that they have a folder, since even importing them writes files.
    import hypothesis
    from hypothesis import strategies
    from hypothesis_jsonschema import from_schema

    found: dict[str, None] = {}
    formats = {"uuid": strategies.uuids(version=4).map(str)}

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
        found[json.dumps(value, sort_keys=True)] = None

    try:
        collect()
    except Exception:  # each invalid schema or foreign pattern has its own error
        if schema is _PLAIN_SCHEMA:
            raise
        _draw(_PLAIN_SCHEMA, 1, seed)
    return [json.loads(text) for text in found]


if __name__ == "__main__":
    try:
        serve()
    finally:
        os._exit(0)  # the parent is waiting, and nothing is left to tidy
