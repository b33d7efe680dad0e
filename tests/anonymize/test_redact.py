import json

from proxy_harness import Api, recording, rows

from restmeter.proxy_addons.redaction.text import is_masked


def test_the_client_gets_what_the_disk_never_sees(tmp_path):
    body = b'{"password": "Zq-secret-1", "name": "Rex"}'
    with Api() as api, recording(api.url, tmp_path / "run", "--redact") as proxy:
        assert proxy.call("/echo?token=Zq", body, headers={"X-Api-Key": "Zq"}) == (200, body)
        assert proxy.call("/echo/Zq-secret-1")[0] == 200
        (journal,) = (proxy.out / "interactions").iterdir()
        assert b"Zq-" not in journal.read_bytes()
        proxy.stop()
    first, second = rows(proxy.out)
    assert "Zq" not in str([first, second])
    answer = json.loads(first["response_body"])
    assert is_masked(answer["password"])
    assert answer["name"] == "Rex"
    assert second["path"].decode() == f"/echo/{answer['password']}"
