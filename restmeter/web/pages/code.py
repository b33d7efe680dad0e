"""The list of classes, a source file with its lines coloured, and one line."""

from restmeter.errors import RestmeterError
from restmeter.metrics.code_coverage import requests_on_line
from restmeter.metrics.missed_code import list_classes, newest_code
from restmeter.output.cells import as_percent
from restmeter.report import missed
from restmeter.report.parts import Part, Row, Text, alert, shortened, table_parts
from restmeter.report.summary import KeyNumber
from restmeter.web.visit import NotFound, Page, Visit, one_section


def all_classes(visit: Visit) -> Page:
    code = newest_code(visit.run_facts)
    if visit.scope.keys() <= {"api"}:
        found = visit.in_scope(visit.snapshot.classes)
    else:
        with visit.snapshot.question() as session:
            found = list_classes(session, code)
    is_one_run = len(visit.run_facts) == 1
    tables = table_parts(
        "Classes, those with the most lines missed first",
        (row | visit.scope for row in found),
        missed.class_columns(visit.scope_columns("api"), is_one_run=is_one_run),
        note="" if is_one_run else "A line counts as covered if any of these runs covered it.",
    )
    return Page(
        "Code",
        one_section([*map(alert, code.caveats), *(tables or [Text(missed.NO_LINES)])]),
        visit.scope,
    )


def source_file(visit: Visit) -> Page:
    name, code = _measured_file(visit), newest_code(visit.run_facts)
    found = visit.snapshot.select("file_lines", file=name, run_ids=code.run_ids)
    with visit.snapshot.question() as session:
        classes = list_classes(session, code, name)
    measured = {row["line"]: row | {"state": _state(row)} for row in found}
    texts, problem = _source_text(visit, name)
    if texts and max(measured, default=0) > len(texts):
        problem = "This file is shorter than the one that was measured, so it is another version."
    numbers = sorted({*measured, *range(1, len(texts) + 1)})
    # Not a count of the coloured lines, since Go's profiles count statements.
    total, lost = (sum(row[key] for row in classes) for key in ("lines_total", "lines_missed"))
    headline = [KeyNumber(f"{total - lost:,} of {total:,}", "lines covered", "")]
    if total:
        headline.append(KeyNumber(as_percent((total - lost) / total), "of this file", ""))
    values = {
        "file": name,
        "problems": [*code.caveats, *filter(None, [problem])],
        "lines": [
            (n, texts[n - 1] if 0 < n <= len(texts) else "", measured.get(n)) for n in numbers
        ],
        "runs": len(code.run_ids),
    }
    return Page(name, (), visit.scope, headline, "source.html", values)


def one_line(visit: Visit) -> Page:
    name, line = _measured_file(visit), visit.number("line")
    run_ids = newest_code(visit.run_facts).run_ids
    runs = visit.snapshot.select("line_runs", file=name, line=line, run_ids=run_ids)
    parts: list[Part] = _first_requests(visit, runs[0]) if runs else [Text("No run covered it.")]
    if len(visit.run_facts) > 1:
        rows = [
            row | {"links": dict.fromkeys(("run", "first_covered_s"), _line_link(visit, row))}
            for row in runs
        ]
        parts += table_parts("Runs that covered it", rows, "tool run first_covered_s")
    texts, _ = _source_text(visit, name)
    values = {"file": name, "line": line, "text": "".join(texts[max(line - 1, 0) : line])}
    return Page(
        f"{name}:{line}", one_section(parts), visit.scope, template="line.html", values=values
    )


def _first_requests(visit: Visit, first: Row) -> list[Part]:
    """The request that first reached a line or, in a sampled run, those that may have."""
    with visit.snapshot.question() as session:
        rows = requests_on_line(session, first["file"], first["line"], first["run_id"]).to_pylist()
    run = f"{first['tool']} / {first['run']}"
    run += ", the quickest run to cover it," * (len(visit.run_facts) > 1)
    if not rows:
        before = first["requests_before"]
        when = f"after request {before:,}" if before else "before the first request"
        return [Text(f"In {run} it ran while no request was under way: {when}.")]
    text = f"In {run} this request was the first to run it."
    if rows[0].get("requests") is None:
        these = "these requests" if rows[1:] else "this request"
        text = (
            f"In {run} it first shows in the sample after {these}. "
            "For the very request, record with --per-request."
        )
    shown = [row | {"path": shortened(row["path"] or "", 300)} for row in rows]
    return [
        Text(text),
        *table_parts("First to reach it", shown, "seq method path status elapsed_s"),
    ]


def _line_link(visit: Visit, row: Row) -> str:
    return visit.links.to(
        "/line", **{key: row[key] for key in ("api", "tool", "run", "file", "line")}
    )


def _measured_file(visit: Visit) -> str:
    api, name = visit.require("api"), visit.require("file")
    if name not in visit.snapshot.files.get(api, ()):
        raise NotFound(f"no coverage report of {api} lists the file {name}.")
    return name


def _source_text(visit: Visit, name: str) -> tuple[list[str], str]:
    """A file's lines, or why there are none."""
    measured = visit.snapshot.files[visit.require("api")]
    try:
        return visit.services.source_files.read_lines(name, measured), ""
    except RestmeterError as error:
        return [], str(error)


def _state(line: Row) -> str:
    if not line["runs"]:
        return "missed"
    return "partly" if line["taken"] < line["branches"] else "covered"
