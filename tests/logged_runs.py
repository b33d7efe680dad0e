"""Writes small runs whose server answers a bare 500, and logs Python tracebacks with times."""

from datetime import UTC, datetime
from typing import NamedTuple

from builders import T0, Request, write_run


class Bug(NamedTuple):
    line: int
    error: str | None = "KeyError: 'colour'"  # None if nothing is logged
    call: str = "POST /pets"
    function: str = "add_pet"
    status: int = 500
    body: str = "Internal Server Error"
    sent: str = ""


def traceback_of(bug, folder="/srv/pets"):
    return (
        "Traceback (most recent call last):\n"
        '  File "/venv/lib/python3.11/site-packages/flask/app.py", line 880, in dispatch\n'
        "    return view()\n"
        f'  File "{folder}/views.py", line {bug.line}, in {bug.function}\n'
        "    work()\n"
        f"{bug.error}\n"
    )


def write_logged_run(root, bugs, folder="/srv/pets", has_log=True):
    """One request for each bug, two seconds apart, between two that succeed."""
    requests, entries = [Request(0, "GET /pets", 200, "[]")], ["INFO listening\n"]
    for number, bug in enumerate(bugs, 1):
        requests.append(Request(2 * number, bug.call, bug.status, bug.body, "", bug.sent))
        time = datetime.fromtimestamp(T0 + 2 * number + 0.1, UTC).isoformat()
        if bug.error:
            entries.append(f"{time} ERROR it failed\n{traceback_of(bug, folder)}")
    run = write_run(root, [*requests, Request(2 * len(bugs) + 2, "GET /pets", 200, "[]")])
    if has_log:
        (run / "logs").mkdir()
        (run / "logs/api.log").write_text("".join(entries))
    return run
