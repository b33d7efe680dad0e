"""Reading an engine's stamped log. test_attempt_containers.py has real engines."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from proxy_harness import timed_lines

from restmeter.experiment.container_output import STREAMS, ContainerOutput, split_stamp


@pytest.mark.parametrize(
    ("piece", "expected"),
    [
        pytest.param(b"1970-01-01T00:01:00.250000000Z a b\n", (b"a b\n", 60.25), id="Docker"),
        pytest.param(b"1970-01-01T01:01:00.5+01:00  a\n", (b" a\n", 60.5), id="another zone"),
        pytest.param(
            b"1970-01-01T00:01:00Z a\n", (b"a\n", None), id="whole seconds say too little"
        ),
        pytest.param(b"a\n", (b"a\n", None), id="no stamp"),
    ],
)
def test_split_stamp(piece, expected):
    assert split_stamp(piece) == expected


def test_a_second_saving_adds_only_what_is_new(tmp_path):
    logged = [b"1970-01-01T00:00:01.0Z one\n", b"1970-01-01T00:00:02.0Z a long "]
    api = SimpleNamespace(logs=lambda name, stdout, **options: logged if stdout else [])
    paths = {stream: tmp_path / f"{stream}.log" for stream in STREAMS}
    with closing(ContainerOutput(SimpleNamespace(api=api), "shop", paths)) as output:
        output.save(has_ended=False)
        logged.append(b"1970-01-01T00:00:03.0Z line\n")
        output.save(has_ended=True)
    assert timed_lines(paths["stdout"]) == [(b"one", 1), (b"a long line", 3)]
