import pytest

from restmeter import RestmeterError
from restmeter.capture import recording


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"target": "localhost:8080"}, "as in http://localhost:8080"),
        ({"target": "tcp://localhost:8080"}, "scheme, host and port"),
        ({"target": "http://localhost:99999"}, "scheme, host and port"),
        ({"target": "http://localhost:8080/v1"}, "Try --target http://localhost:8080,"),
        ({"listen": "8080"}, "the proxy itself"),
        ({"listen": "localhost"}, "must be HOST:PORT"),
        ({"listen": "localhost:70000"}, "must be HOST:PORT"),
        ({"name": "a/b"}, "API/TOOL/RUN"),
        ({"name": "../b/c"}, "API/TOOL/RUN"),
        ({"budget": "60"}, "--budget"),
        ({"timeout": "0s"}, "--timeout"),
        ({"max_body": "1GB"}, "up to 256MB"),
        ({"ca_file": __file__}, "no readable certificate"),
        ({"ca_file": __file__, "insecure": True}, "only one"),
    ],
)
def test_a_bad_option_is_refused_before_anything_starts(tmp_path, wrong, message):
    fine = {"target": "http://localhost:8080", "listen": "127.0.0.1:0", "max_body": "1MB"}
    with pytest.raises(RestmeterError, match=message):
        recording.record(**{**fine, **wrong}, out=tmp_path / "run", listening=pytest.fail)
    assert not (tmp_path / "run").exists()
