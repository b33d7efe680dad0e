"""The whole path, with the real agent, the real proxy and real Schemathesis."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spring_example
import tiny_jvm
from builders import rows
from proxy_harness import recording, wait_for


@pytest.mark.slow
def test_final_coverage_equals_jacocos_own_report_and_the_curve_rises(tmp_path):
    jar, port, run = spring_example.build_jar(), tiny_jvm.free_port(), tmp_path / "run"
    log = run / "code-coverage/dumps.jsonl"
    options = ["--jacoco", f"127.0.0.1:{port}", "--classes", jar, "--interval", "1s"]
    with (
        spring_example.running([tiny_jvm.agent_option(port)]) as url,
        recording(url, run, *options) as proxy,
    ):
        wait_for(log.exists)
        tool = [Path(sys.executable).with_name("schemathesis"), "run", spring_example.SPEC]
        tool += ["--url", proxy.url, "--seed", "1", "--max-examples", "3", "--no-shrink"]
        subprocess.run([*tool, "--phases", "examples,fuzzing"], cwd=tmp_path, capture_output=True)
        status, said = proxy.stop()
    assert status == 0
    assert "Warning" not in said

    last = json.loads(log.read_text().splitlines()[-1])
    dump = log.with_name(f"{last['stem']}.exec")
    shutil.unpack_archive(jar, tmp_path / "jar", "zip")
    report = tiny_jvm.cli_report(dump, tmp_path / "jar/BOOT-INF/classes", tmp_path / "cli.xml")
    assert tiny_jvm.content(dump.with_suffix(".xml.gz")) == tiny_jvm.content(report)

    samples = rows("sql", run, "select * from coverage_samples")
    (counted,) = rows("sql", run, "select count(*) as requests from interactions")
    assert last["requests"] == samples[-1]["requests_before"] == counted["requests"] > 10
    counters = {node.get("type"): node for node in tiny_jvm.parse(report).findall("counter")}
    for kind, name in {"LINE": "lines", "BRANCH": "branches", "METHOD": "methods"}.items():
        covered, missed = (int(counters[kind].get(key)) for key in ("covered", "missed"))
        curve = [sample[f"{name}_covered"] for sample in samples]
        assert (curve[-1], samples[-1][f"{name}_total"]) == (covered, covered + missed)
        assert curve == sorted(curve)
        assert curve[0] < curve[-1]
