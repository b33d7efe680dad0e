"""The sampler's CPU against RESTgym's two JVM starts per sample, side by side on one live run.

Schemathesis tests the Spring example throughout. The agent's own work is counted for neither.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import spring_example
import tiny_jvm

from restmeter.capture import jacoco
from restmeter.proxy_addons.coverage.jvm.runtime import Jvm
from restmeter.proxy_addons.coverage.runtime import Coverage
from restmeter.proxy_addons.coverage.sampler import CoverageSampler

INTERVAL_S = 5.0


def cpu_of(command, folder):
    """Seconds of user and system time."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and command[0] == "java":  # Schemathesis exits with 1 on finding a bug
        raise subprocess.CalledProcessError(process.returncode, command[:4])
    return usage.ru_utime + usage.ru_stime


def unpack_classes(folder, library):
    with zipfile.ZipFile(spring_example.build_jar()) as jar:
        for name in jar.namelist():
            if name.startswith("BOOT-INF/classes/"):
                jar.extract(name, folder)
            elif library and name.startswith(f"BOOT-INF/lib/{library}"):
                with zipfile.ZipFile(jar.extract(name, folder)) as inner:
                    base = [name for name in inner.namelist() if "META-INF" not in name]
                    inner.extractall(folder / "BOOT-INF/classes", base)
    return folder / "BOOT-INF/classes"


def restgym_sample(port, classes, number):
    cli, dump = ["java", "-jar", jacoco.cli_jar()], f"{number}.exec"
    files = [part for path in classes.rglob("*.class") for part in ("--classfiles", path)]
    fetch = [*cli, "dump", "--address", "127.0.0.1", "--port", str(port), "--destfile", dump]
    report = [*cli, "report", dump, *files, "--csv", f"{number}.csv"]
    return cpu_of(fetch, classes.parent) + cpu_of(report, classes.parent)


def measure(folder, seconds, library):
    classes, port = unpack_classes(folder, library), tiny_jvm.free_port()
    theirs, tool, stop = [], [], threading.Event()

    def fuzz(url):
        program = Path(sys.executable).with_name("schemathesis")
        while not stop.is_set():
            options = ["--url", url, "--max-examples", "20", "--seed", str(len(tool))]
            tool.append(cpu_of([program, "run", spring_example.SPEC, *options], folder))

    with spring_example.running([tiny_jvm.agent_option(port)]) as url:
        before, start = sum(os.times()[:4]), time.monotonic()
        agent = ("127.0.0.1", port)
        coverage = Coverage(INTERVAL_S, [classes], cli_jar=jacoco.cli_jar(), agent=agent)
        sampler = CoverageSampler(folder, Jvm(coverage), coverage, lambda: 0)
        sampler.start(os.environ)
        sampler.running()
        fuzzer = threading.Thread(target=fuzz, args=[url])
        fuzzer.start()
        try:
            for number in range(int(seconds / INTERVAL_S) + 1):
                time.sleep(max(0, start + number * INTERVAL_S - time.monotonic()))
                theirs.append(restgym_sample(port, classes, number))
                if time.monotonic() > start + seconds:  # on a busy machine they fall behind
                    break
            sampler.done()
        finally:
            stop.set()
            fuzzer.join()
        # All else of this process and its ended children: Python, javac and the renderer's JVM.
        ours = sum(os.times()[:4]) - before - sum(theirs) - sum(tool)

    dumps = len((folder / "code-coverage/dumps.jsonl").read_text().splitlines())
    reports = len(list(folder.glob("code-coverage/*.xml.gz")))
    print(f"{len(list(classes.rglob('*.class')))} class files")
    print(f"RESTgym:   {sum(theirs):6.1f} s for {len(theirs)} samples")
    print(f"restmeter: {ours:6.1f} s for {dumps} samples, {reports} of them changed and rendered")
    print(f"ratio:     {ours / dumps / (sum(theirs) / len(theirs)):6.3f} per sample")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3600, help="the run's length")
    parser.add_argument("--library", help="count this library as the API's code, such as h2")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), arguments.seconds, arguments.library)
