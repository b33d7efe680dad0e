"""Reads a sample of one API's exchanges, and puts its draft together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from restmeter import queries
from restmeter.export.destinations import Run
from restmeter.export.openapi.names import Vocabulary
from restmeter.export.openapi.observed import Room
from restmeter.export.openapi.security import name_schemes
from restmeter.export.openapi.seen_operation import SeenOperation
from restmeter.openapi import Operation, Specification
from restmeter.openapi.path_items import ANY_METHOD
from restmeter.openapi.schemas import Node
from restmeter.proxy_addons.grpc_calls import is_grpc_request
from restmeter.store.bulk import rows_of_run
from restmeter.store.database import Database

_RUNS = """
select scope.*, document, specs.source as spec_source
from _store.scope join _store.specs on specs.spec_id = routes_id
where api = ? order by tool, run
"""
_MOST_BASES = 4
_METHODS_OF_3_1 = ("GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE")


def runs_with_operations(database: Database, api: str) -> list[dict[str, Any]]:
    """An API's runs that have a specification or else, those whose operations are inferred.

    Each has the `document` that names its operations.
    """
    runs = database.records(_RUNS, [api])
    return [run for run in runs if run["spec_id"]] or runs


def draft_document(database: Database, runs: Sequence[Run]) -> Node:
    """The OpenAPI document that the traffic of some `runs_with_operations` shows."""
    vocabulary, room = Vocabulary(), Room()
    seen: dict[tuple[str, str], SeenOperation] = {}
    for run, operation, exchange in _sample(database, runs):
        method = exchange["method"] if operation.method == ANY_METHOD else operation.method
        if operation.method == ANY_METHOD and method not in _METHODS_OF_3_1:
            continue
        if (key := (operation.path, method)) not in seen:
            seen[key] = SeenOperation(operation, method, vocabulary, room)
        seen[key].add(exchange, run["decompressed"])
    for each in seen.values():
        vocabulary.learn_fields(each.operation.path, each.bodies())
    schemes = name_schemes(seen.values(), vocabulary)
    paths: Node = {}
    for (path, method), each in sorted(seen.items()):
        item = paths.setdefault(path, {})
        if method in (*_METHODS_OF_3_1, "QUERY"):
            item[method.lower()] = each.describe(schemes)
        else:
            item.setdefault("additionalOperations", {})[method] = each.describe(schemes)
    document: Node = {
        "openapi": "3.1.0" if all(method in _METHODS_OF_3_1 for _, method in seen) else "3.2.0",
        "info": {
            "title": runs[0]["api"],
            "version": "draft",
            "description": "Drafted by restmeter from traffic. It has only what was used.",
        },
    }
    bases = _declared_bases(runs) if runs[0]["spec_id"] else _used_bases(seen.values(), vocabulary)
    if any(bases):
        document["servers"] = [{"url": base or "/"} for base in bases]
    document["paths"] = paths
    if schemes:
        declared = {name: scheme.describe() for scheme, name in schemes.items()}
        document["components"] = {"securitySchemes": declared}
    return document


def _sample(database: Database, runs: Sequence[Run]) -> Iterator[tuple[Run, Operation, Run]]:
    """The exchanges to learn from, each with its run and its operation."""
    run_ids = {"runs": [run["run_id"] for run in runs]}
    chosen = database.table(queries.read("select/draft_sample"), run_ids)
    database.connection.register("_drafted", chosen)
    try:
        for run in runs:
            operations = Specification.from_document(run["document"], "").operations
            for row in rows_of_run(database, queries.read("select/draft_exchanges"), run["run_id"]):
                if not is_grpc_request(row["request_headers"]):  # OpenAPI cannot describe a method
                    yield run, operations[row["operation_id"]], row
    finally:
        database.connection.unregister("_drafted")


def _used_bases(operations: Iterable[SeenOperation], vocabulary: Vocabulary) -> list[str]:
    """What stood before the routes that a server logged, unless it may hold a value."""
    used = sorted({base for operation in operations for base in operation.base_paths})
    plain = [base for base in used if all(map(vocabulary.is_defined, base.split("/")[1:]))]
    return plain if len(used) <= _MOST_BASES else []


def _declared_bases(runs: Sequence[Run]) -> list[str]:
    """The base paths of a real specification and of --base-path."""
    found: list[str] = []
    for document, given in {run["document"]: run["base_paths"] for run in runs}.items():
        found += Specification.from_document(document, "").base_paths
        found += [f"/{path.strip('/')}" for path in given]
    return list(dict.fromkeys(found))
