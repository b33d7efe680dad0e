"""Signs the faults that are known only by their path again, by the operation learned for it.

Without a specification, a bare 500 from `/buckets/team-a` would be another fault than one from
`/buckets/team-b`.
"""

from collections.abc import Mapping
from typing import Any

from restmeter import queries
from restmeter.faults.signatures import identify
from restmeter.gate import examples, measuring
from restmeter.gate.behaviour import ID
from restmeter.gate.exchanges import split_path
from restmeter.gate.model import ApiSnapshot, Snapshot
from restmeter.gate.observing import Observation
from restmeter.metrics.session import Session


def sign_by_learned_operation(
    session: Session, runs: measuring.Runs, snapshot: Snapshot, seen: Mapping[str, Observation]
) -> None:
    """Replace each such fault of a snapshot, and note in `routed` what its signature became."""
    for row in session.select(queries.read("select/gate_examples")).to_pylist():
        api, call = snapshot.apis[row["api"]], examples.failed_call(row)
        if call.operation or f"{call.status} from {call.method} " not in row["fault_description"]:
            continue
        operation = seen[row["api"]].templates.name(call.method, split_path(call.path))
        version, rules = measuring.signature_settings(runs, row["api"])
        fault = identify(call._replace(operation=operation), rules)
        if fault and fault.signature != row["fault_signature"]:
            api.routed[row["fault_signature"]] = fault.signature
            api.faults.pop(row["fault_signature"], None)
            signed: dict[str, Any] = {
                "operation": operation,
                "fault_signature": fault.signature,
                "fault_description": fault.description,
            }
            api.faults[fault.signature] = examples.baseline_fault(row | signed, version, rules)


def has_routed_faults(api: ApiSnapshot) -> bool:
    """Whether a baseline has a fault that can be recognised only with the learned operations."""
    names = (fault["example"]["operation"] for fault in api.faults.values() if fault["example"])
    return any(name and ID in name for name in names)
