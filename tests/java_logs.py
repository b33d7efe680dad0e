"""Writes small runs that have a Java server's log."""

from datetime import UTC, datetime

from builders import T0, Request, rows, write_run

BARE = "Internal Server Error"


def java(line, kind="IllegalStateException", message="no"):
    return (
        f"java.lang.{kind}: {message}\n\tat shop.Pets.find(Pets.java:{line})\n"
        "\tat org.apache.catalina.core.HttpValve.invoke(HttpValve.java:1)\n"
    )


def entry(at, trace, said="Request failed", level="ERROR"):
    """A log's entry, `at` seconds from T0."""
    time = datetime.fromtimestamp(T0 + at, UTC)
    return f"{time:%Y-%m-%d %H:%M:%S}.{time.microsecond // 1000:03} {level} {said}\n{trace}"


def write_with_log(root, requests, log, name="pets/fuzzer/1", file="api.log"):
    folder = write_run(root, requests, name=name)
    (folder / "logs").mkdir(exist_ok=True)
    (folder / "logs" / file).write_bytes(log if isinstance(log, bytes) else log.encode())
    return folder


# Two bugs on one operation, one on another, and a handled error. An answer takes 0.25 s.
REQUESTS = [
    Request(0, "GET /pets", 200, "[]"),
    Request(2, "GET /pets/7", 500, BARE),
    Request(4, "GET /pets/8", 500, BARE),
    Request(5, "GET /pets", 200, "[]"),
    Request(6, "GET /pets/9", 500, BARE),
    Request(8, "POST /pets", 500, BARE),
]
ERRORS = ((2.24, 10), (4.24, 20), (5.24, 99), (6.24, 10), (8.24, 30))  # a time and a line
LOG = "".join(entry(at, java(line)) for at, line in ERRORS)
LINES = {2: 10, 3: 20, 5: 10, 6: 30}


def lines_by_seq(*sources):
    """The line of each 5XX's cause, or its evidence if that is not the log."""
    query = (
        "select seq, fault_evidence, frame from interactions left join fault_causes "
        "using (api, fault_cause) where status >= 500 order by seq"
    )
    return {
        row["seq"]: int(row["frame"].rpartition(":")[2][:-1])
        if row["fault_evidence"] == "server-log"
        else row["fault_evidence"]
        for row in rows("sql", *sources, query)
    }
