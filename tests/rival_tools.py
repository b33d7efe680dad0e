"""Two tools that causes and buckets rank in opposite orders, with their servers' logs.

| tool  | causes                         | buckets | first seen, of 10 s |
|-------|--------------------------------|---------|---------------------|
| deep  | Key, Index and ValueError      | 1       | 2, 4, 6             |
| noisy | KeyError, and an estimated 503 | 4       | 2, 8                |

The server also logs an OSError for deep's request at 8 s, which gets a 200.
"""

from datetime import UTC, datetime

from builders import T0, Request, write_run

PLAIN = "Internal Server Error"
STEERING = "\x1b[2J</pre><script>"  # in a logged message
_LINES = {"KeyError": 11, "IndexError": 22, "ValueError": 33, "OSError": 44}
_RUNS = {
    "deep": [
        (Request(2, "GET /pets/1234", 500, PLAIN), "KeyError: 'collar'"),
        (Request(4, "DELETE /pets/5", 500, PLAIN), f"IndexError: {STEERING}"),
        (Request(6, "POST /pets", 500, PLAIN, request_body="{}"), "ValueError: no name"),
        (Request(8, "GET /pets/6", 200, "{}"), "OSError: the cache is full"),
    ],
    "noisy": [
        (Request(2, "GET /pets/7", 500, "red"), "KeyError: 'collar'"),
        (Request(4, "GET /pets/88", 500, "green"), "KeyError: 'collar'"),
        (Request(6, "GET /pets/999", 500, "blue"), "KeyError: 'collar'"),
        (Request(8, "POST /pets", 503, "closed for lunch"), None),
    ],
}


def write_rivals(root):
    """Returns the results tree."""
    for tool, steps in _RUNS.items():
        first, last = (Request(at, "GET /pets", 200, "[]") for at in (0, 10))
        requests = [first, *(request for request, _ in steps), last]
        folder = write_run(root, requests, {-1: 2, 9: 5}, name=f"pets/{tool}/1")
        (folder / "logs").mkdir()
        entries = (_entry(request, error) for request, error in steps if error)
        (folder / "logs/api.log").write_text("".join(entries))
    return root / "results"


def _entry(request, error):
    time = datetime.fromtimestamp(T0 + request.at + 0.1, UTC).isoformat()
    return (
        f"{time} ERROR {request.line}\n"
        "Traceback (most recent call last):\n"
        '  File "/app/server.py", line 5, in serve\n'
        f'  File "/app/pets.py", line {_LINES[error.partition(":")[0]]}, in handle\n'
        f"{error}\n"
    )
