"""Which code did the runs cover, which did they miss, and what came before a line was hit?"""

import re

import pyarrow as pa

from restmeter import queries
from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError, warn
from restmeter.formats.diffs import read_change
from restmeter.ingest.facts import Details
from restmeter.metrics import request_code
from restmeter.metrics.changed_lines import cover_changed_lines
from restmeter.metrics.session import Session
from restmeter.store.database import Database


def measure_code_coverage(
    session: Session,
    *,
    by: str | None,
    unreached: bool,
    only_one_tool: bool,
    line: str | None,
    operation: str | None,
    suspects: bool,
    diff: PathLike | None,
) -> pa.Table:
    """Coverage by package or class, or the rows for whichever other argument is given."""
    if by not in (None, "package", "class"):
        raise RestmeterError(f"by is {by!r}. Use package or class.")
    named = sum(value is not None for value in (by, line, operation, diff))
    if named + unreached + only_one_tool + suspects > 1:
        raise RestmeterError(
            "give only one of --by, --unreached, --only-one-tool, --line, --operation, --suspects "
            "and --diff."
        )
    database = session.database(details=Details.LINES)
    _warn_of_runs_without_lines(database)
    if line is not None:
        return requests_on_line(session, *_find_line(database, line))
    if operation is not None:
        return request_code.code_of_operation(database, operation)
    if suspects:
        return request_code.suspect_lines(database)
    if diff is not None:
        return cover_changed_lines(database, read_change(diff))
    if unreached or only_one_tool:
        rows = database.table(queries.read("select/line_stretches"), {"tools": int(only_one_tool)})
        return rows if only_one_tool else rows.drop_columns("tool")
    rows = database.table(queries.read("select/coverage_by_class"), {"by_class": by == "class"})
    return rows if by == "class" else rows.drop_columns("class")


def _warn_of_runs_without_lines(database: Database) -> None:
    names = database.table(
        "select concat_ws('/', api, tool, run) as name "
        "from _store.scope left join _store.samplings using (run_id) "
        "anti join _store.code using (build_id) order by name"
    )["name"].to_pylist()
    if names:
        warn(
            "no line-level coverage for %s%s. It takes JaCoCo XML, Cobertura XML, LCOV or a Go "
            "profile. To make XML from .exec dumps: restmeter render SOURCE --classes PATH",
            names[0],
            f" and {len(names) - 1} more" if names[1:] else "",
        )


def _find_line(database: Database, place: str) -> tuple[str, int]:
    if not (parts := re.fullmatch(r"(.+):(\d{1,9})", place.strip())):
        raise RestmeterError(f"--line is {place!r}. Write FILE:LINE, such as Cart.java:42.")
    name, line = parts[1].replace("\\", "/"), int(parts[2])
    files = database.table(
        queries.read("select/files_named"), {"file": name, "line": line}
    ).to_pylist()
    if not files:
        raise RestmeterError(
            f"no report lists a file {name}. Give the end of its path, such as its name alone. "
            "`restmeter code-coverage SOURCE --by class` shows what the reports hold."
        )
    file, nearest = files[0]["file"], files[0]["line"]
    if file != name and files[1:]:
        choices = ", ".join(each["file"] for each in files[:5])
        raise RestmeterError(f"{name} fits {len(files)} files. Give more of its path: {choices}")
    if nearest != line:
        raise RestmeterError(f"line {line} of {file} holds no code. Try: --line {name}:{nearest}")
    return file, line


def requests_on_line(session: Session, file: str, line: int, run_id: int | None = None) -> pa.Table:
    """The very request that first ran a line or, in a sampled run, those that may have."""
    params, database = {"file": file, "line": line}, session.database(details=Details.LINES)
    rows = database.table(queries.read("select/requests_before_line"), params | {"run_id": run_id})
    if request_code.has_request_lines(database):
        exact = request_code.first_requests_on_line(session, file, line, run_id)
        schema = pa.schema([*rows.schema, ("requests", pa.int64()), ("curl", pa.string())])
        rows = pa.Table.from_pylist(rows.to_pylist() + exact, schema)
        rows = rows.sort_by([(name, "ascending") for name in ("api", "tool", "run", "seq")])
    if not rows.num_rows and run_id is None:
        query = "select min(first_covered_seq) from main.covered_lines "
        first = session.database().value(f"{query} where file = $file and line = $line", params)
        if first is None:
            warn("no run covered %s:%d.", file, line)
        else:
            when = f"after request {first}" if first else "before the first"
            warn("%s:%d was covered while no request was under way: %s.", file, line, when)
    return rows
