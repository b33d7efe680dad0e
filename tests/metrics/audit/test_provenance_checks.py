"""The checks that compare how runs were made. Each case has APIs and tools of its own."""

import pytest
from builders import restmeter, rows
from provenance_runs import write_made_run, write_record

from restmeter import Study

OLD, NEW = ({"tool/files": {"fuzz.py": f"sha256:{digit * 64}"}} for digit in "01")
EDITED = "The tool's file fuzz.py is sha256:111111111111 here, but sha256:000000000000 in p/a/{}."
LONG = ["fuzz", *(f"--option-{n}=on" for n in range(9))]
FAILED = {"fails": True}


def busy(share):
    return {"load/cpu_busy": share}


# Each run's changes to the fixture, and the messages wanted.
SETUPS = {
    "one against one": ({"p/a/1": OLD, "p/a/2": NEW}, {"p/a/2": EDITED.format(1)}),
    "five against five": (
        {f"p/a/{n}": NEW if n > 4 else OLD for n in range(10)},
        {f"p/a/{n}": EDITED.format(0) for n in range(5, 10)},
    ),
    "the odd one out is named": (
        {"p/a/1": NEW, "p/a/2": OLD, "p/a/3": OLD},
        {"p/a/1": EDITED.format(2)},
    ),
    "failed runs set no norm and get no finding": (
        {"p/a/1": NEW | FAILED, "p/a/2": NEW | FAILED, "p/a/3": OLD, "p/a/4": NEW},
        {"p/a/4": EDITED.format(3)},
    ),
    "a tool's files across APIs": ({"p/a/1": OLD, "q/a/1": NEW}, {"q/a/1": EDITED.format(1)}),
    "an API's facts across tools": (
        {"p/a/1": {}, "p/b/1": {"specification": {"pets.yaml": "sha256:ff"}, "restmeter": "0.2"}},
        {
            "p/b/1": "The API's specification pets.yaml is sha256:ff here, but sha256:2c3d in "
            "p/a/1. The version of restmeter is 0.2 here, but 0.1.0 in p/a/1."
        },
    ),
    "an env that was taken away": (
        {"p/a/1": {}, "p/a/2": {"tool/env": None}},
        {"p/a/2": "The tool's env is none here, but sha256:8c9d in p/a/1."},
    ),
    "a long command is shown where it differs": (
        {"p/a/1": {"tool/command": LONG}, "p/a/2": {"tool/command": [*LONG, "-x"]}},
        {
            "p/a/2": "The tool's command is ...n-7=on --option-8=on -x here, but "
            "...n-7=on --option-8=on in p/a/1."
        },
    ),
    "limits between tools": (
        {"p/a/1": {}, "p/b/1": {"tool/limits/cpus": 8}},
        {"p/b/1": "The tool's cpus is 8 here, but 2 in p/a/1."},
    ),
    "a limit is named once": (
        {"p/a/1": {}, "p/b/1": {}, "p/b/2": {"tool/limits/cpus": 8}},
        {"p/b/2": "The tool's cpus is 8 here, but 2 in p/b/1."},
    ),
    "a file that changed in mid-run": (
        {"p/a/1": {"changed_during_run": ["fuzz.py"]}},
        {"p/a/1": "While it ran, fuzz.py changed."},
    ),
    "one seed twice": (
        {"p/a/1": {"seed": 7} | FAILED, "p/a/2": {"seed": 7}, "p/a/3": {"seed": 7}},
        {"p/a/3": "Its seed, 7, is also that of p/a/2, so it may only repeat that run."},
    ),
    "an ordinary experiment": (
        {
            "p/a/1": OLD | {"changed_during_run": []},
            "p/a/2": OLD | {"tool/ran": ["fuzz", "2"], "api/ran": ["java"], "experiment_seed": 1},
            "p/a/3": {"tool": None, "machine": None, "load": None},
            "p/b/1": NEW
            | {"tool/command": ["b"], "tool/version": "9", "tool/image": None, "tool/env": None}
            | {"tool/limits/outbound_network": True, "machine/engine": None},
            "q/a/1": {"tool/command": ["fuzz", "--for-q"], "tool/files": {"q.py": "sha256:00"}}
            | {"api/command": ["node"], "api/limits/cpus": 4, "machine/host": "bench-2"},
        },
        {},
    ),
}
MACHINES = {
    "another machine": (
        {"p/a/1": {}, "p/b/1": {"machine/host": "laptop", "machine/memory_gb": 16}},
        {
            "p/b/1": "The machine's host is laptop here, but bench-1 in p/a/1. "
            "The machine's memory_gb is 16 here, but 62.8 in p/a/1."
        },
    ),
    "a reboot": ({"p/a/1": {}, "p/a/2": {"machine/memory_gb": 62.7}}, {}),
    "a busy machine": (
        {"p/a/1": busy(0.75), "p/a/2": busy(0.3)},
        {"p/a/1": "The machine's CPUs were 75% busy here, but 30% in p/a/2."},
    ),
    "half of the runs on a busy machine": (
        {f"p/a/{n}": busy(0.9 if n > 2 else n / 10) for n in (1, 2, 3, 4)},
        {f"p/a/{n}": "The machine's CPUs were 90% busy here, but 20% in p/a/2." for n in (3, 4)},
    ),
    "a little busier": ({"p/a/1": busy(0.65), "p/a/2": busy(0.3)}, {}),
    "a tool that uses its 4 of 16 CPUs": ({"p/a/1": busy(0.3), "p/b/1": busy(0.9)}, {}),
    "more than that": (
        {"p/a/1": busy(0.3), "p/b/1": busy(0.99)},
        {"p/b/1": "The machine's CPUs were 99% busy here, but 30% in p/a/1."},
    ),
}
CASES = SETUPS | MACHINES


def write_runs(root, runs, prefix=""):
    for name, changes in runs.items():
        api, tool, run = name.split("/")
        folder = write_made_run(root, f"{prefix}{api}/{prefix}{tool}/{run}", changes)
        if "fails" in changes:
            (folder / "started.txt").touch()
    return root / "results"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    for number, (runs, _) in enumerate(CASES.values()):
        write_runs(root, runs, f"case{number}-")
    with Study(root / "results", jobs=1) as study:
        return [row for row in study.check().rows() if row[4].startswith("mixed-")]


@pytest.mark.parametrize("case", CASES)
def test_what_differs(findings, case):
    prefix = f"case{list(CASES).index(case)}-"
    check = "mixed-setups" if case in SETUPS else "mixed-machines"
    own = [[text.replace(prefix, "") for text in row] for row in findings if prefix in row[0]]
    assert own == [
        [*name.split("/"), "warning", check, text] for name, text in CASES[case][1].items()
    ]


def test_the_runs_of_a_skipped_pair_are_not_compared(tmp_path):
    results = write_runs(tmp_path, {"p/a/1": OLD, "q/a/1": NEW})
    write_record(tmp_path, ["p", "a"])
    assert rows("check", results) == []


def test_settings_and_the_warning_of_compare_and_league(tmp_path):
    results = write_runs(tmp_path, {"p/a/1": OLD, "p/a/2": NEW | busy(0.5), "p/b/1": {}})
    said = "the runs on p were not all made alike ({}). For details, run: restmeter check"
    for command in ("compare", "league"):
        assert said.format("mixed-setups") in restmeter(command, results).stderr
    config = tmp_path / "restmeter.toml"
    config.write_text('[check]\nmax_load_difference = 0.1\nseverity = {mixed-setups = "off"}')
    assert said.format("mixed-machines") in restmeter("league", results, "--config", config).stderr
    config.write_text('[check.severity]\nmixed-setups = "error"')
    assert "p/a/2 (mixed-setups)" in restmeter("league", results, "--config", config).stderr
