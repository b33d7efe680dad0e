"""Each check, firing and staying silent. All the runs are in one study, each as its own API."""

import json
import shutil

import duckdb
import pytest
from builders import PETS, T0, Request, dump_path, write_run
from places import FIXTURES

from restmeter import Study

RECORDED = FIXTURES / "run-v1"
DUMPS = dict.fromkeys(range(0, 60, 5), 3)


def traffic(count=120, seconds=60, line="GET /pets", status=200, start=0):
    return [Request(start + n * seconds / count, line, status) for n in range(count)]


def dying(at, until=60):
    return traffic(2 * at, at) + traffic(2 * (until - at), until - at, status=None, start=at)


def moved(seconds, dumps=DUMPS):
    return {at + seconds: covered for at, covered in dumps.items()}


def run(requests=None, coverage=None, markers=("started", "completed"), minutes=1, then=None, **kw):
    def write(root, name, shift):
        sent = traffic() if requests is None else requests
        shifted = [request._replace(at=request.at + shift) for request in sent]
        folder = write_run(root, shifted, coverage, name, **kw)
        for marker in markers:
            (folder / f"{marker}.txt").touch()
        if markers:
            (folder / "time-budget.txt").write_text(f"Time budget: {minutes} minutes.")
        if then:
            then(folder)

    return write


def sampled_at(seconds, **problem):
    """As restmeter's own sampler lists its dumps, one a second."""

    def write(folder):
        stem = dump_path(folder, 0, "csv").stem
        lines = [{"taken_at": T0 + at, "stem": stem, "interval_s": 1} for at in seconds]
        text = "".join(json.dumps(line) + "\n" for line in [*lines, *[problem] * bool(problem)])
        (folder / "code-coverage/dumps.jsonl").write_text(text)

    return write


def recorded(ending, segment=None):
    def write(root, name, _):
        folder = shutil.copytree(RECORDED, root / "results" / name)
        (folder / "run.json").write_text(json.dumps({"format": 1, "ending": ending}))
        if segment:
            (folder / "interactions/00000001.parquet").write_bytes(segment)

    return write


def undated(folder):
    dump_path(folder, 0, "csv").rename(folder / "code-coverage/jacoco.csv")


def other_classes(folder):
    for path in (folder / "code-coverage").iterdir():
        path.write_text(path.read_text().replace(",7,3", ",8,3"))


def add_dump(suffix):
    return lambda folder: dump_path(folder, 2, suffix).write_text("GROUP,PACK")


LONG = traffic(120, 7200)
LONG_DUMPS = dict.fromkeys(range(0, 7201, 1800), 3)
CASES = {
    "sound": (run(coverage=DUMPS), ""),
    "no-runner": (run(traffic(3, 1), {-1: 2}, markers=()), ""),
    "not-completed": (run(markers=["started"]), "error incomplete"),
    "no-request": (run([]), "error empty-log"),
    "no-log": (run(then=lambda folder: (folder / "results.db").unlink()), "error empty-log"),
    "api-died": (run(dying(30)), "error api-down, warning unanswered"),
    "api-died-in-a-short-run": (
        run(dying(3, 6), markers=()),
        "error api-down, warning unanswered",
    ),
    "api-died-in-a-quick-run": (
        run(traffic(5, 0.1) + traffic(20, 0.2, status=None, start=0.1), markers=()),
        "error api-down, warning unanswered",
    ),
    "api-never-up": (run(traffic(status=None)), "error api-down, warning unanswered"),
    "api-being-stopped": (run(dying(57)), ""),
    "api-stopped-after-the-budget": (run(dying(60, 90)), "warning unanswered"),
    "api-came-back": (run(dying(10, 40) + traffic(40, 20, start=40)), "warning unanswered"),
    "idle-then-stopped": (run(traffic() + traffic(4, 1, status=None, start=300), markers=()), ""),
    "eleven-samples": (run(coverage=dict.fromkeys(range(0, 55, 5), 3)), "error few-samples"),
    "lone-final-report": (run(coverage={0: 3}, then=undated), ""),
    "lone-late-report": (run(coverage={4000: 3}, markers=()), ""),
    "sampler-late-at-times": (run(coverage={0: 3}, then=sampled_at(range(55))), ""),
    "sampler-died": (run(coverage={0: 3}, then=sampled_at(range(20))), "error few-samples"),
    "recording-continued": (
        run(
            traffic(20, 10) + traffic(20, 10, start=500),
            {0: 3},
            markers=(),
            then=sampled_at([*range(12), *range(499, 511)]),
        ),
        "",
    ),
    "sampled-before-the-tool": (run(coverage=moved(-35) | moved(25)), ""),
    "hour-ahead": (run(coverage=moved(3600)), "error coverage-time"),
    "hour-behind": (run(coverage=moved(-3600)), "error coverage-time"),
    "long": (run(LONG, LONG_DUMPS, markers=()), ""),
    "long-and-ahead": (run(LONG, moved(3600, LONG_DUMPS), markers=()), "error coverage-time"),
    "long-and-behind": (run(LONG, moved(-3600, LONG_DUMPS), markers=()), "error coverage-time"),
    "nothing-covered": (run(coverage=dict.fromkeys(DUMPS, 0)), "error zero-coverage"),
    "nothing-reached": (run(traffic(status=404), dict.fromkeys(DUMPS, 0)), ""),
    "slow": (run(traffic(99)), "warning few-requests"),
    "just-fast-enough": (run(traffic(100)), ""),
    "stopped-early": (run(traffic(seconds=47)), "warning short-run"),
    "just-long-enough": (run(traffic(seconds=49)), ""),
    "coverage-falls": (run(coverage=DUMPS | {30: 1}), "warning coverage-reset"),
    "astray": (run(traffic(line="GET /nowhere")), "warning unmatched"),
    "no-specification": (run(traffic(line="GET /nowhere"), spec=None), ""),
    "locked-out": (run(traffic(status=401)), "warning unauthorized"),
    "torn-report": (run(coverage=DUMPS, then=add_dump("csv")), "warning damaged-coverage"),
    "raw-dump": (run(coverage=DUMPS, then=add_dump("exec")), "warning unrendered-coverage"),
    "some-classes-differ": (
        run(coverage={0: 3}, then=sampled_at(range(60), problem="class-mismatch")),
        "warning class-mismatch",
    ),
    "a-new-kind-of-note": (
        run(coverage={0: 3}, then=sampled_at(range(60), problem="new")),
        "warning other",
    ),
}
# These are judged by their errors alone, as they share one log.
RECORDINGS = {
    "stopped": (recorded("stopped"), ""),
    "killed": (recorded(None), ""),
    "disk-full": (recorded("disk-full"), "error damaged-log"),
    "torn-segment": (recorded("stopped", b"PAR1"), "error damaged-log"),
}
# Two runs like the first, and one odd one.
GROUPS = {
    "mixed-budgets": (run(), run(minutes=1.1)),
    "mixed-classes": (run(coverage=DUMPS), run(coverage=DUMPS, then=other_classes)),
    "no-coverage": (run(coverage=DUMPS), run()),
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    root = tmp_path_factory.mktemp("audit")
    runs = {f"{api}/tool/1": write for api, (write, _) in (CASES | RECORDINGS).items()}
    for api, (usual, odd) in GROUPS.items():
        runs |= {f"{api}/tool/1": odd, f"{api}/tool/2": usual, f"{api}/tool/3": usual}
    for number, (name, write) in enumerate(runs.items()):
        write(root, name, number / 1000)
    for name in ("twice/tool/1", "twice/tool/2"):
        run()(root, name, 0.5)
    run()(root, "respecified/tool/1", 0.6)
    Study.ingest(root / "results", db=root / "study.duckdb").close()
    run(spec=PETS | {"info": {"title": "New"}})(root / "later", "respecified/tool/2", 0.7)
    Study.ingest(root / "later/results", db=root / "study.duckdb").close()
    return root / "study.duckdb"


@pytest.fixture(scope="module")
def findings(db):
    with Study(db) as study:
        return study.check().to_dicts()


@pytest.mark.parametrize("api", CASES | RECORDINGS)
def test_a_run_alone(findings, api):
    found = [f"{row['severity']} {row['check']}" for row in findings if row["api"] == api]
    if api in RECORDINGS:
        found = [finding for finding in found if finding.startswith("error")]
    assert ", ".join(found) == (CASES | RECORDINGS)[api][1]


@pytest.mark.parametrize(
    ("api", "odd", "check"),
    [
        *((check, "1", check) for check in GROUPS),
        ("twice", "2", "duplicate-log"),
        ("respecified", "2", "mixed-specifications"),
    ],
)
def test_a_run_among_others(findings, api, odd, check):
    found = [(row["run"], row["severity"], row["check"]) for row in findings if row["api"] == api]
    assert found == [(odd, "warning", check)]


@pytest.mark.parametrize(
    ("api", "words"),
    [
        ("nothing-covered", "sources or class files do not match"),
        ("eleven-samples", "11, where a dump every 5 s calls for at least 12"),
        ("hour-behind", "60.0 minutes before"),
        ("mixed-budgets", "66 s, but mixed-budgets/tool/2 has a budget of 60 s"),
        ("twice", "same log as twice/tool/1"),
    ],
)
def test_messages_name_the_cause(findings, api, words):
    assert words in next(row["message"] for row in findings if row["api"] == api)


@pytest.mark.parametrize(
    "setting", ["until_s = 1", "max_requests = 2", "definitions = 'restgym'", "apis = null"]
)
def test_the_stored_view_reads_whole_logs(db, findings, setting):
    with duckdb.connect(db, read_only=True) as connection:
        connection.execute(f"set variable {setting}")
        assert connection.sql("from audit").to_arrow_table().to_pylist() == findings
