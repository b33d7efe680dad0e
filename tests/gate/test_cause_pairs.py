import pytest

from restmeter.gate.cause_pairs import pair_causes
from restmeter.gate.model import TracedCause


def causes(*written):
    """Each is `line`, `line:messages` or `line:messages:operations`, with a letter for each."""
    found = {}
    for text in written:
        line, messages, operations = [*text.split(":"), "", ""][:3]
        described = f"KeyError at f (a.py:{line})"
        found[line] = TracedCause(
            "site", described, frozenset(operations or "P"), frozenset(messages), frozenset()
        )
    return found


@pytest.mark.parametrize(
    ("before", "now", "new"),
    [
        pytest.param(["10:a"], ["17:a"], [], id="a moved line"),
        pytest.param(["10:a"], ["10:b"], [], id="another message on the same line"),
        pytest.param(["10:a"], ["17:b"], ["17"], id="another message on another line"),
        pytest.param(["10:a"], ["10:b", "17:a"], ["10"], id="a new bug on the old line"),
        pytest.param(["10:a"], ["5:a", "10:a"], ["5"], id="a twin"),
        pytest.param(["10"], ["17:b"], [], id="no message before"),
        pytest.param(["10:ab"], ["17:c"], [], id="messages that vary"),
        pytest.param(["10::P"], ["17::G"], ["17"], id="no message, and another operation"),
        pytest.param(["10", "14"], ["12", "17", "21"], ["12"], id="the rest moved together"),
        pytest.param(["10:a:P"], ["3:a:G", "17:a:P"], ["3"], id="a twin on another operation"),
        pytest.param(["1::P", "2::G"], ["2::P", "3::G"], [], id="moved onto another's line"),
        pytest.param(["1:a", "2:b"], ["5:ab", "6:a"], [], id="one makes room for the other"),
        pytest.param(["1:a", "2:b"], ["1:c", "2:a"], ["1"], id="a message outweighs lines"),
    ],
)
def test_new_causes(before, now, new):
    assert sorted(causes(*now).keys() - pair_causes(causes(*now), causes(*before)).keys()) == new
