"""Records or replays an API that restmeter starts, as a process, and reads the run's coverage."""

import http.client
import json
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from builders import rows
from proxy_harness import PATIENCE, wait_for

RESTMETER = [sys.executable, "-m", "restmeter"]
COUNTS = [
    f"{kind}_{part}" for kind in ("lines", "branches", "methods") for part in ("covered", "total")
]


class Recording:
    """A running `restmeter record`, whose run is `folder / name`."""

    def __init__(self, process, folder, name):
        self.process, self.out = process, folder / name
        self._output, self._address = folder / f".{name}.output", folder / f".{name}.address"

    @property
    def said(self):
        return self._output.read_text(errors="replace")

    def await_start(self):
        wait_for(lambda: self._address.exists() or self.process.poll() is not None)
        assert self._address.exists(), self.said
        self.port = urlsplit(self._address.read_text()).port

    def call(self, line, body=None, headers=None):
        """The status and text of the answer to a request such as `GET /pets`."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as client:
            sent = {"Content-Type": "application/json", **(headers or {})}
            client.request(*line.split(), None if body is None else json.dumps(body), sent)
            response = client.getresponse()
            return response.status, response.read().decode()

    def await_sample(self, requests):
        """Wait until a sample that follows so many requests is on disk."""
        log = self.out / "code-coverage/dumps.jsonl"
        wait_for(lambda: log.exists() and f'"requests": {requests},' in log.read_text())


@contextmanager
def recorded(folder, port, options, command, name="run", environment=None):
    """Record in `folder`, and stop with SIGTERM after the block."""
    address = folder / f".{name}.address"
    address.unlink(missing_ok=True)
    fixed = ["--target", f"http://127.0.0.1:{port}", "--listen", "127.0.0.1:0", "--out", name]
    words = [*RESTMETER, "record", *fixed, "--address-file", address, *options, "--", *command]
    with (
        (folder / f".{name}.output").open("w") as output,
        subprocess.Popen(
            list(map(str, words)), cwd=folder, env=environment, stdout=output, stderr=output
        ) as process,
    ):
        try:
            recording = Recording(process, folder, name)
            recording.await_start()
            yield recording
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


def run_in(folder, *words):
    """Run a command of restmeter to its end."""
    command = list(map(str, [*RESTMETER, *words]))
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=5 * PATIENCE)


def final_counts(run, *options):
    """Covered and total lines, branches and methods."""
    last = rows("sql", run, "from coverage_samples order by taken_at", *options)[-1]
    return [last[name] for name in COUNTS]


def covered_lines(run):
    return {(row["file"], row["line"]) for row in rows("sql", run, "from covered_lines")}


def lines_by_request(run):
    found = {}
    for row in rows("sql", run, "from request_lines"):
        found.setdefault(row["seq"], set()).add((row["file"], row["line"]))
    return found


def assert_exact_to_the_request(run):
    """The requests' lines add up to the reports', and the curve rises by just those."""
    by_request = lines_by_request(run)
    assert set().union(*by_request.values()) == covered_lines(run)
    (last,) = sorted((run / "code-coverage").glob("*.gz"))[-1:]
    assert final_counts(run) == final_counts(run, "--coverage", last)
    curve = rows("sql", run, "from request_curves order by requests")
    total = final_counts(run)[1]
    for point in curve if None not in by_request else ():
        so_far = [lines for seq, lines in by_request.items() if seq <= point["requests"]]
        assert round(point["line_coverage"] * total) == len(set().union(*so_far))


def line_of(path, text):
    """The number of the one line that holds this text."""
    (number,) = [n for n, line in enumerate(path.read_text().split("\n"), 1) if text in line]
    return number


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


def commit_all(folder, *paths):
    for words in (["init"], ["add", *paths], ["commit", "--message", "First"]):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)
