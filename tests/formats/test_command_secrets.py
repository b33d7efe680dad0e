import shlex

import pytest

from restmeter.formats.command_secrets import masked_command


@pytest.mark.parametrize(
    ("command", "masked"),
    [
        ("fuzz --token hunter2 --seed 5", "fuzz --token *** --seed 5"),
        ("fuzz -a ann:hunter2 --user=bob:hunter2", "fuzz -a ann:*** --user=bob:***"),
        ("sh -c 'curl -u ann:hunter2 x'", "sh -c 'curl -u ann:*** x'"),
        ("fuzz -u http://${HOST}:${PORT} -a ann:${PASSWORD} --token ${KEY}", None),
        ("python -u fuzz.py", None),
    ],
)
def test_credentials_are_masked_and_variables_are_not(command, masked):
    expected = shlex.split(masked or command)
    assert masked_command(shlex.split(command)) == masked_command(expected) == expected
