from proxy_harness import recording, rows
from secured_api import secured

PROBE = {"x-restmeter-probe": ""}


def test_probes_go_unrecorded_only_until_the_first_request(tmp_path):
    with secured() as api, recording(api.url, tmp_path) as proxy:
        for path, headers in ("/1", PROBE), ("/2", PROBE), ("/3", None), ("/4", PROBE):
            proxy.call(path, headers=headers)
    marked = [(path, "X-Restmeter-Probe" in headers) for headers, path, _ in api.seen]
    assert marked == [("/1", False), ("/2", False), ("/3", False), ("/4", True)]
    assert [row["path"] for row in rows(tmp_path)] == [b"/3", b"/4"]
