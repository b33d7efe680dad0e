"""`record --code` on Go APIs, against `go tool covdata`."""

import gzip
import os
import re
import signal
import subprocess

import needs
import pytest
from builders import rows
from measured_runs import covered_lines, final_counts, line_of, recorded, run_in
from tiny_jvm import free_port

from restmeter.proxy_addons.coverage.go.counter_files import Meta, read_counters

pytestmark = pytest.mark.slow

MAIN = """\
package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"

	"example.org/shop/till"
)

func main() {
	http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(answer))
}

func answer(w http.ResponseWriter, r *http.Request) {
	switch name := strings.TrimPrefix(r.URL.Path, "/"); name {
	case "pid":
		fmt.Fprint(w, os.Getpid())
	case "exit":
		os.Exit(0)
	default:
		fmt.Fprint(w, till.Buy(len(name)))
	}
}
"""
TILL = """\
package till

func Buy(count int) string {
	if count > 3 {
		refusal := "refused"
		return refusal
	}
	return "sold"
}

func Unused() int {
	return 1
}
"""
FILE = "example.org/shop/till/till.go"


def build(folder, *flags):
    (folder / "till").mkdir(exist_ok=True)
    (folder / "go.mod").write_text("module example.org/shop\n\ngo 1.20\n")
    (folder / "main.go").write_text(MAIN)
    (folder / "till/till.go").write_text(TILL)
    subprocess.run([needs.program("go"), "build", "-o", "shop", *flags], cwd=folder, check=True)


def covdata_profile(folder, port):
    """The blocks that Go's own tool lists after the same traffic, each with whether it ran."""
    (folder / "counters").mkdir()
    with recorded(
        folder, port, [], ["env", "GOCOVERDIR=counters", "./shop", port], "theirs"
    ) as api:
        api.call("GET /a")
        api.call("GET /exit")
    convert = ["go", "tool", "covdata", "textfmt", "-i=counters", "-o=cover.out"]
    subprocess.run(convert, cwd=folder, check=True)
    lines = (folder / "cover.out").read_text().splitlines()[1:]
    return sorted(re.sub(r" [1-9]\d*$", " 1", line) for line in lines)


def test_the_last_profile_is_that_of_go_tool_covdata(tmp_path):
    build(tmp_path, "-cover", "-covermode=atomic")
    with recorded(tmp_path, port := free_port(), ["--code", "."], ["./shop", port]) as api:
        api.call("GET /a")
        api.call("GET /exit")
    last = max(api.out.glob("code-coverage/go_*"))
    theirs = covdata_profile(tmp_path, port)
    assert sorted(gzip.decompress(last.read_bytes()).decode().splitlines()[1:]) == theirs
    summary = subprocess.check_output(
        ["go", "tool", "covdata", "func", "-i=counters"], cwd=tmp_path
    )
    (run,) = rows("metrics", api.out)
    assert summary.split()[-1].decode() == f"{run['line_coverage']:.1%}"
    assert final_counts(api.out, "--coverage", tmp_path / "cover.out") == final_counts(api.out)

    meta = Meta(next(tmp_path.glob("counters/covmeta.*")).read_bytes())
    data = next(tmp_path.glob("counters/covcounters.*")).read_bytes()
    assert len(read_counters(data, {meta.hash: meta})) == sum(
        each.endswith(" 1") for each in theirs
    )
    with pytest.raises(ValueError, match="cannot be read"):
        read_counters(data[:-20], {meta.hash: meta})


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w", "-buildmode=pie"]])
def test_an_unchanged_server_that_signals_end_has_a_curve(tmp_path, flags):
    build(tmp_path, "-cover", *flags)
    command = ["sh", "-c", f"./shop {(port := free_port())}; exec ./shop {port}"]
    with recorded(tmp_path, port, ["--code", "till", "--interval", "0.1s"], command) as api:
        api.call("GET /a")
        first = int(api.call("GET /pid")[1])
        api.await_sample(2)
        os.kill(first, signal.SIGKILL)
        while api.call("GET /many")[0] != 200:
            pass
    samples = rows("sql", api.out, "from coverage_samples")
    assert list(dict.fromkeys(sample["lines_covered"] for sample in samples)) == [0, 2, 4]
    assert (samples[-1]["lines_total"], samples[-1]["branch_coverage"]) == (5, None)
    till = tmp_path / "till/till.go"
    assert (FILE, line_of(till, "return refusal")) in covered_lines(api.out)
    assert (FILE, line_of(till, "return 1")) not in covered_lines(api.out)


@pytest.mark.parametrize(
    ("flags", "options", "message"),
    [([], [], "go build -cover"), (["-cover"], ["--per-request"], "not for Go")],
)
def test_what_cannot_be_measured_is_said_at_the_start(tmp_path, flags, options, message):
    build(tmp_path, *flags)
    target = ["--target", f"http://127.0.0.1:{(port := free_port())}", "--listen", "127.0.0.1:0"]
    result = run_in(tmp_path, "record", *target, "--code", ".", *options, "--", "./shop", port)
    assert (result.returncode, message in result.stderr) == (2, True)
