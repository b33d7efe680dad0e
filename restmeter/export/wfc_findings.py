"""Conformance findings as entries of a Web Fuzzing Commons report."""

from collections.abc import Mapping, Sequence
from typing import Any

_Finding = Mapping[str, Any]  # a row of the view `conformance`, with its example

# The codes of its fault categories. It has none for the other rules of HTTP.
_CATEGORIES = {
    "response-body": 101,
    "missing-header": 101,
    "undocumented-status": 101,
    "undocumented-content-type": 101,
    "invalid-request-accepted": 102,
    "readable-after-delete": 103,
    "no-credentials": 207,
}


def with_category(findings: Sequence[_Finding]) -> list[_Finding]:
    """The findings that the format can hold."""
    return [finding for finding in findings if finding["kind"] in _CATEGORIES]


def found_fault(finding: _Finding) -> dict[str, Any]:
    """One entry of `foundFaults`. A request that fits no operation goes by its own path."""
    name = finding["operation"] or finding["request"].partition("?")[0]
    endpoint = name.replace(" ", ":", 1)
    context = " ".join(filter(None, [finding["kind"], endpoint, finding["field"]]))
    return {
        "endpointId": endpoint,
        "testCaseId": f"request-{finding['first_seq']}",
        "operationId": endpoint,
        "faultCategories": [{"code": _CATEGORIES[finding["kind"]], "context": context}],
    }


def caveats(findings: Sequence[_Finding]) -> list[str]:
    """What a reader must know of how the findings were counted."""
    listed = len(with_category(findings))
    counts = {
        "Conformance findings that are in foundFaults, but not in totalNumber": listed,
        "Conformance findings that fit no fault category": len(findings) - listed,
    }
    return [f"{text}: {count}." for text, count in counts.items() if count]
