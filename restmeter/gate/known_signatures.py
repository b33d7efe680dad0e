"""Which signatures a baseline knows, though it was made by another release or under other rules."""

from collections.abc import Set

from restmeter import queries
from restmeter.faults.ids import digest
from restmeter.faults.signatures.signing import former_signature
from restmeter.gate import examples
from restmeter.gate.model import ApiSnapshot
from restmeter.metrics.session import Session


def new_signatures(
    session: Session, api: str, now: ApiSnapshot, old: ApiSnapshot, version: int, rules: str
) -> set[str]:
    """The API's signatures that the baseline lacks. Its own are made again from their examples."""
    stamp = examples.signing_stamp(version, rules).items()
    known = {
        signature
        if stamp <= fault.items() or not fault["example"]
        else examples.sign_example(fault["example"], rules)
        for signature, fault in old.faults.items()
    }
    # The signatures that a learned operation makes one are known together, and new only once.
    known |= {routed for signature, routed in now.routed.items() if signature in known}
    first = {routed: signature for signature, routed in sorted(now.routed.items(), reverse=True)}
    new = {first.get(signature, signature) for signature in now.faults if signature not in known}
    former = {signature for signature, fault in old.faults.items() if fault["algorithm"] == 1}
    return new - _formerly_known(session, api, new, former) if new and former else new


def _formerly_known(session: Session, api: str, new: Set[str], former: Set[str]) -> set[str]:
    """Those with a response that version 1 would have given one of the `former` signatures."""
    params = {"api": api, "signatures": sorted(new)}
    known = set()
    for batch in session.select(queries.read("select/gate_responses"), params).to_batches(100):
        for row in batch.to_pylist():
            if row["fault_signature"] not in known:
                signature = former_signature(examples.failed_call(row))
                splits = (digest(signature, str(row[by])) for by in ("operation", "status"))
                if not former.isdisjoint({signature, *splits}):
                    known.add(row["fault_signature"])
    return known
