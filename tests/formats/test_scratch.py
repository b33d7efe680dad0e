"""Temporary folders go with their process, however it ends, and never before."""

import os
import signal
import subprocess
import sys

import pytest

from restmeter.export.destinations import require_empty
from restmeter.formats.scratch import ScratchFolder, sweep

HOLDER = """
import pathlib, sys, restmeter.cli
from restmeter.formats.scratch import ScratchFolder
def hold(prog_name):
    with ScratchFolder(pathlib.Path(sys.argv[1])) as folder:
        (folder / "spool").write_text("rows")
        print(flush=True)
        sys.stdin.read()
restmeter.cli.cli = hold
restmeter.cli.main()
"""


@pytest.mark.parametrize(("number", "left"), [(signal.SIGTERM, 0), (signal.SIGKILL, 1)])
def test_a_folder_is_swept_only_once_its_process_is_dead(tmp_path, number, left):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as process:
        process.stdout.readline()
        ScratchFolder(tmp_path).close()
        assert len(list(tmp_path.glob("*/spool"))) == 1
        process.send_signal(number)
        assert process.wait() == -number
    assert len(list(tmp_path.iterdir())) == left
    require_empty(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_leaves_what_is_not_a_dead_folder_of_this_user(tmp_path, monkeypatch):
    with ScratchFolder(tmp_path) as live:
        dead, link = (live.with_name(live.name + suffix) for suffix in "12")
        older = tmp_path / "restmeter-of-an-earlier-version"
        dead.mkdir()
        older.mkdir()
        link.symlink_to(older)
        with monkeypatch.context() as patch:
            patch.setattr(os, "geteuid", lambda: dead.stat().st_uid + 1)
            sweep(tmp_path)
        assert set(tmp_path.iterdir()) == {live, dead, link, older}
        sweep(tmp_path)
        assert set(tmp_path.iterdir()) == {live, link, older}
