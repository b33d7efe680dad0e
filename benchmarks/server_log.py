"""How fast a 1 GB server log is read and joined. Run it as `python benchmarks/server_log.py`."""

import json
import random
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import duckdb
from harness import RESTMETER, measure, report

CACHE = Path(tempfile.gettempdir(), "restmeter-bench/server-log")
SIZE, BUGS, START = 1 << 30, 40, 1_800_000_000


def java(bug, number):
    frames = [f"shop.orders.Orders.step{bug}(Orders.java:{bug + 10})"]
    frames += [f"org.apache.catalina.core.Valve{n}.invoke(Valve{n}.java:{n})" for n in range(95)]
    lines = "".join(f"\tat {frame} ~[tomcat-embed-core-10.1.20.jar:10.1.20]\n" for frame in frames)
    return f"java.lang.IllegalStateException: Order {number} has no lines\n{lines}"


def python(bug, number):
    call = '  File "/venv/site-packages/starlette/routing.py", line {}, in app\n    await send()\n'
    frames = "".join(call.format(n) for n in range(25))
    own = f'  File "/srv/shop/orders.py", line {bug + 10}, in total\n    return row[key]\n'
    return f"Traceback (most recent call last):\n{frames}{own}KeyError: {number}\n"


def text_entry(stamp, trace):
    return f"{stamp} ERROR [exec-1] Request failed\n{trace}"


def json_entry(stamp, trace):
    return json.dumps({"@timestamp": stamp, "level": "ERROR", "stack_trace": trace}) + "\n"


# How an error is written, and how many other lines come with each.
KINDS = {
    "Java traces": (java, text_entry, 0),
    "Java traces as JSON lines": (java, json_entry, 0),
    "Python tracebacks": (python, text_entry, 0),
    "mostly other lines": (java, text_entry, 1000),
}


def write_run(folder, trace, entry, other_lines):
    """A run in which every request fails, four at a time."""
    (folder / "logs").mkdir(parents=True)
    chance, rows = random.Random(1), []
    with (folder / "logs/api.log").open("w") as log:
        while log.tell() < SIZE:
            at, bug = START + len(rows) * 0.01, chance.randrange(BUGS)
            stamp = datetime.fromtimestamp(at + 0.035, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")[:-3]
            other = f"{stamp} DEBUG [exec-1] select id, name, price from orders where id = ?\n"
            log.write(other * other_lines + entry(stamp, trace(bug, len(rows))))
            rows.append((f"/op{bug // 2}/{len(rows)}", at, at + 0.036 + chance.random() * 0.002))
    with closing(sqlite3.connect(folder / "results.db")) as db, db:
        db.execute(
            "create table interactions (id integer primary key, request_method, request_path,"
            " request_headers, request_content, request_timestamp, response_status_code,"
            " response_headers, response_content, response_timestamp)"
        )
        db.executemany(
            "insert into interactions values"
            " (null, 'GET', ?, '', '', ?, 500, '', 'Internal Server Error', ?)",
            rows,
        )


def main():
    for number, (name, kind) in enumerate(KINDS.items()):
        run = CACHE / f"results/shop/fuzzer/{number}"
        if not (run / "results.db").exists():
            write_run(run, *kind)
        with tempfile.TemporaryDirectory() as scratch:
            study = Path(scratch, "study.duckdb")
            usage = measure(*RESTMETER, "ingest", run, "--db", study)
            with duckdb.connect(study, read_only=True) as db:
                ((errors, causes, sure, traces),) = db.sql(
                    "select count(*), count(distinct fault_cause),"
                    " avg((fault_evidence = 'server-log')::int),"
                    " (select count(*) from _store.traces) from interactions"
                ).fetchall()
        assert causes == traces == BUGS, (causes, traces)
        figure = f"{usage}; {errors:,} errors, {sure:.1%} surely joined, {traces} traces stored"
        report(f"1 GB of {name}", figure, "60 s, 500 MB", usage.wall < 60 and usage.peak_mb < 500)


if __name__ == "__main__":
    main()
