"""The list of fault causes, one cause, and the logged errors that are no faults."""

import re

from restmeter.report.parts import Part, Row, Section, Text, table_parts
from restmeter.web.visit import NotFound, Page, Visit, one_section, within

_PLACE_IN_FRAME = re.compile(r"([^\s()]+\.\w+):(\d+)")
_OTHER_COUNTS = {
    "unique_faults": ("Unique faults", "fault_bucket", "Each is a bucket of alike 5XX bodies."),
    "fault_signatures": ("Fault signatures", "fault_signature", "Each names what a response says."),
}


def all_faults(visit: Visit) -> Page:
    if (count := visit.get("by")) in _OTHER_COUNTS:
        return _other_count(visit, count)
    evidence = visit.snapshot.data.evidence
    notes: list[Part] = []
    if evidence.causes and not visit.scope:
        notes.append(Text(evidence.estimates_note))
    if evidence.other_errors:
        notes.append(
            Text("The server also logged errors that are no faults.", see="Other logged errors")
        )
    return Page("Faults", one_section([*notes, *cause_table(visit)]), visit.scope)


def cause_table(visit: Visit, operation: str | None = None) -> list[Part]:
    """The causes that the runs in scope found, or those of them that an operation gave."""
    found = visit.snapshot.select("causes_of_runs", run_ids=visit.run_ids, operation=operation)
    rows = [row | visit.scope | {"operation": operation} for row in found]
    several = "runs tools" if len(visit.run_facts) > 1 else ""
    columns = f"description {visit.scope_columns('api')}evidence estimated responses {several}"
    columns += " first_seen_s"
    return table_parts("Causes", rows, columns) or [Text("No request got a 5XX.")]


def one_fault(visit: Visit) -> Page:
    key = {"api": visit.require("api"), "fault_cause": visit.require("cause")}
    if not within(key, visit.snapshot.causes):
        raise NotFound(f"{key['api']} has no fault cause {key['fault_cause']}.")
    (fault,) = within(key, visit.snapshot.cause_examples)
    runs = within(key, visit.snapshot.causes_by_run)
    of_api = within({"api": key["api"]}, visit.snapshot.run_facts)
    note = f"Of {len(of_api):,} on this API, the quickest first."
    columns = "tool run responses first_seen_s first_seq"
    tables = table_parts("Runs that found it", runs, columns, note=note)
    return _fault_page(visit, fault, one_section(tables), is_logged=False)


def logged_errors(visit: Visit) -> Page:
    """Their list or, with a `cause`, one of them."""
    rows = visit.snapshot.other_errors
    if cause := visit.get("cause"):
        if not (found := within({"api": visit.require("api"), "fault_cause": cause}, rows)):
            raise NotFound(f"the server logged no other error {cause}.")
        return _fault_page(visit, found[0], [], is_logged=True)
    linked = [
        row | {"links": dict.fromkeys(("description", "errors", "runs"), link)}
        for row in rows
        for link in [visit.links.to("/logged", api=row["api"], cause=row["fault_cause"])]
    ]
    note = visit.snapshot.data.evidence.other_errors_note or "The server logged no other error."
    tables = table_parts("Errors", linked, "description api errors runs statuses")
    return Page("Other logged errors", one_section([Text(note), *tables]))


def _fault_page(visit: Visit, fault: Row, sections: list[Section], *, is_logged: bool) -> Page:
    fault = fault | {"links": {"frame": _source_link(visit, fault)}}
    values = {"fault": fault, "is_logged": is_logged}
    title, scope = fault["description"], {"api": fault["api"]}
    return Page(title, sections, scope, template="fault.html", values=values)


def _source_link(visit: Visit, fault: Row) -> str | None:
    """The line of a cause's frame, if just one measured file can be meant."""
    if not (place := _PLACE_IN_FRAME.search(frame := fault["frame"] or "")):
        return None
    named = "/" + place[1].replace("\\", "/")
    files = visit.snapshot.files.get(fault["api"], ())
    fitting = [file for file in files if named.endswith(f"/{file}") or f"/{file}".endswith(named)]
    if fitting[1:]:  # a JVM's frame has the package in front, and only the file's own name
        fitting = [file for file in fitting if file.rpartition(".")[0].replace("/", ".") in frame]
    if len(fitting) != 1:
        return None
    return visit.links.to("/source", api=fault["api"], file=fitting[0]) + f"#L{place[2]}"


def _other_count(visit: Visit, count: str) -> Page:
    """One run's 5XX responses by their buckets or their signatures."""
    title, key, note = _OTHER_COUNTS[count]
    groups = visit.snapshot.select("fault_groups", run_id=visit.facts["run_id"])
    rows = [row | visit.scope for row in groups if row[key] is not None]
    tables = table_parts(title, rows, f"{key} responses first_seq", note=note)
    return Page(title, one_section(tables or [Text("No request got a 5XX.")]), visit.scope)
