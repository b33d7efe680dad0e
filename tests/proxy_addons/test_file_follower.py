"""Following a file through what happens to logs."""

import os

import pytest
from proxy_harness import wait_for

from restmeter.proxy_addons.file_follower import FileFollower


@pytest.fixture
def path(tmp_path):
    (tmp_path / "api.log").write_bytes(b"from before\n")
    return tmp_path / "api.log"


@pytest.fixture
def seen(path):
    """Gives all that has been passed on so far."""
    pieces = []
    follower = FileFollower(path, lambda data, at: pieces.append(data))
    yield lambda: follower.catch_up() or b"".join(pieces)
    follower.close()


def test_a_file_that_appears_is_read_from_its_start_unasked(tmp_path):
    pieces = []
    follower = FileFollower(tmp_path / "later/api.log", lambda data, at: pieces.append(data))
    assert follower.problem
    (tmp_path / "later").mkdir()
    (tmp_path / "later/api.log").write_bytes(b"first\n")
    wait_for(lambda: pieces)
    follower.close()
    assert (pieces, follower.problem) == ([b"first\n"], None)


def test_a_rotated_file_is_read_until_the_writer_moves_on(path, seen):
    with path.open("ab", buffering=0) as old:
        path.rename(path.with_suffix(".1"))
        old.write(b"one\n")
        assert seen() == b"one\n"
        path.touch()
        assert seen() == b"one\n"
        old.write(b"two\n")
    path.write_bytes(b"three\n")
    assert seen() == b"one\ntwo\nthree\n"


def test_a_truncated_file_is_read_anew(path, seen):
    path.write_bytes(b"longer than it was before\n")
    assert seen() == b"longer than it was before\n"


def test_the_hole_that_truncation_leaves_under_a_writer_is_left_out(path, seen):
    with path.open("r+b", buffering=0) as writer:
        writer.seek(0, os.SEEK_END)
        writer.write(b"x" * 200_000 + b"\n")
        before = seen()
        os.truncate(path, 0)
        writer.write(b"after\n")
    assert seen() == before + b"after\n" == b"x" * 200_000 + b"\nafter\n"
