"""Web Fuzzing Commons reports. A log has no test cases, so single requests stand in for them."""

import json
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from restmeter import queries
from restmeter.errors import warn
from restmeter.export import wfc_findings
from restmeter.export.destinations import Run, run_path, write_file_per_run
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics.conformance import findings_with_examples
from restmeter.metrics.session import Session
from restmeter.store.database import Database
from restmeter.store.writer import name_of

SCHEMA_VERSION = "0.6.0"
HTTP_STATUS_500 = 100  # the code of that fault category
_HIGHEST_STATUS = 599  # that the schema allows
_NO_ENDPOINT = "unknown"  # of a garbled request, since the schema wants a text
_ENDPOINTS = "select method || ':' || path as id from _store.operations where spec_id = ?"


def write(session: Session, out: Path) -> None:
    """Write a report for each run into the folder `out`, or one run's to the file `out`."""
    database = session.database(Keep.ALL, Details.CONFORMANCE)
    runs = database.records("select * from _store.scope order by api, tool, run")
    findings = findings_with_examples(session).to_pylist()

    def texts(run: Run) -> list[str]:
        own = [row for row in findings if name_of(row) == name_of(run)]
        return [json.dumps(_report(database, run, own), indent=2), "\n"]

    write_file_per_run(runs, out, "/report.json", texts)


def _report(database: Database, run: Run, findings: Sequence[Run]) -> dict[str, Any]:
    calls = database.records(queries.read("select/wfc_calls"), [run["run_id"]])
    operations = database.records(f"{_ENDPOINTS} order by operation_id", [run["spec_id"]])
    faults = [
        call | {"endpoint": call["endpoint"] or _NO_ENDPOINT}
        for call in calls
        if call["answer"] == 500 and call["fault_cause"]
    ]
    covered = [c for c in calls if c["is_matched"] and (c["answer"] or 0) <= _HIGHEST_STATUS]
    listed = wfc_findings.with_category(findings)
    cases = sorted({call["seq"] for call in faults + covered} | {f["first_seq"] for f in listed})
    times = [call["last_s"] for call in calls if call["last_s"] is not None]
    if calls and not times:
        warn("%s has no times. The report must give one, and says 0.", run_path(run))
    return {
        "schemaVersion": SCHEMA_VERSION,
        "toolName": run["tool"],
        "toolVersion": "unknown",
        "creationTime": datetime.now(UTC).isoformat(timespec="seconds"),
        "faults": {
            "totalNumber": len({call["fault_cause"] for call in faults}),
            "foundFaults": [*map(_found_fault, faults), *map(wfc_findings.found_fault, listed)],
        },
        "problemDetails": {
            "rest": {
                "outputHttpCalls": len(cases),
                "evaluatedHttpCalls": sum(call["requests"] for call in calls),
                "endpointIds": list(dict.fromkeys(operation["id"] for operation in operations)),
                "coveredHttpStatus": [
                    _endpoint_and_case_ids(call)
                    | {"httpStatus": [call["answer"]] if call["answer"] else []}
                    for call in covered
                ],
            }
        },
        "totalTests": len(cases),
        "testFilePaths": [],
        "testCases": [{"id": f"request-{seq}"} for seq in cases],
        "executionTimeInSeconds": math.ceil(max([0, *times])),
        "warnings": [
            {"category": "restmeter", "message": message}
            for message in _caveats(run, calls, faults, timed=bool(times))
            + wfc_findings.caveats(findings)
        ],
    }


def _endpoint_and_case_ids(call: Run) -> dict[str, Any]:
    return {"endpointId": call["endpoint"], "testCaseId": f"request-{call['seq']}"}


def _found_fault(call: Run) -> dict[str, Any]:
    """One entry of `foundFaults`.

    The schema describes `operationId` and requires `endpointId`, so there are both.
    """
    category = {"code": HTTP_STATUS_500, "context": call["fault_cause"]}
    return _endpoint_and_case_ids(call) | {
        "operationId": call["endpoint"],
        "faultCategories": [category],
    }


def _caveats(run: Run, calls: Sequence[Run], faults: Sequence[Run], *, timed: bool) -> list[str]:
    caveats = [
        "Made from a log of requests. The tool's own tests are unknown: each test case here is "
        "the first request with some endpoint, status and fault, named by its place in the log."
    ]
    if not timed:
        caveats.append("The log has no times: executionTimeInSeconds is unknown, and given as 0.")
    if run["spec_id"] is None:
        caveats.append("There was no specification, so the endpoints are unknown.")
        if run["routes_id"] and faults:
            caveats.append("The endpoints of faults are inferred from the traffic.")
    if any(call["endpoint"] == _NO_ENDPOINT for call in faults):
        caveats.append(f"A request without a method or a path has the endpoint {_NO_ENDPOINT}.")
    causes = {call["fault_cause"] for call in faults}
    if estimated := causes - {call["fault_cause"] for call in faults if not call["is_estimate"]}:
        caveats.append(
            "Faults that are estimates, told from a response's message or status for want of a "
            f"trace: {len(estimated)} of {len(causes)}."
        )
    if others := sum(call["requests"] for call in calls if (call["answer"] or 0) > 500):
        caveats.append(f"Responses with a status above 500 fit no fault category: {others}.")
    return caveats
