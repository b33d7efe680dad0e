import re
import signal

import pytest
from builders import restmeter, write_run
from experiments import started
from pages import Served, cells, serving, text_of
from proxy_harness import PATIENCE
from python_shop import write_suite

from restmeter import RestmeterError
from restmeter.web.pages import VIEWS
from restmeter.web.source_files import SourceFiles

ROUTES = [
    ("GET", path) for path in (*(v.path for v in VIEWS), "/news", "/app.js", "/app.css", "/x")
]
ROUTES += [("POST", "/job/start"), ("POST", "/job/stop")]


def test_every_route_needs_the_token(site):
    for method, path in ROUTES:
        for token in (None, "", site.token[:-1], site.token + "x", "é"):
            response = site.client.request(
                method, path, params={} if token is None else {"token": token}
            )
            assert (response.status_code, "A token is needed" in response.text) == (403, True)
            assert site.token not in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "shop.example"},
        {"host": "127.0.0.1.shop.example:8787"},
        {"host": "localhost@shop.example"},
        {"origin": "http://shop.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
    ids=str,
)
def test_another_host_or_origin_is_refused_even_with_the_token(site, headers):
    for method, path in ROUTES:
        assert site.client.request(method, site.url(path), headers=headers).status_code == 403


def test_a_tunnel_may_change_the_port(site):
    headers = {"host": "localhost:9000", "origin": "http://localhost:9000"}
    response = site.client.get(site.url("/runs"), headers=headers)
    assert (response.status_code, "set-cookie" in response.headers) == (200, False)
    assert "script-src 'self';" in response.headers["content-security-policy"]


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0", "shop.example:0"])
def test_it_listens_only_on_loopback(tmp_path, monkeypatch, listen):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    result = restmeter("serve", tmp_path, "--listen", listen)
    assert (result.exit_code, "loopback only" in result.stderr) == (2, True)


def test_only_what_the_settings_name_is_started(tmp_path):
    write_suite(tmp_path / "suite.json", ["GET /look"])
    config = tmp_path / "restmeter.toml"
    config.write_text('[jobs.shop]\nreplay = "suite.json"\ntarget = "http://127.0.0.1:1"\n')
    with serving(tmp_path / "restmeter-jobs/runs", options={"config": config}) as site:
        for name, form in (
            ("other", {}),
            ("../shop", {}),
            ("shop", {"command": "touch started"}),
            ("shop", {"target": "http://127.0.0.1:2"}),
            ("shop", {"operation": "--allow-remote"}),
        ):
            assert site.client.post(site.url("/job/start", name=name), data=form).status_code == 400
        assert site.get("/job/start", name="shop").status_code == 405
        assert (
            site.get("/execution/output", name="shop", id="../../../restmeter.toml").status_code
            == 400
        )
        assert cells(page := site.page("/job", name="shop"), "History") == []
        assert "It has not run yet." in text_of(page)


def test_a_file_that_no_report_lists_is_not_served(site):
    for name in ("../results/shop/deep/1/results.db", str(site.root / "src/shop/Cart.java")):
        assert site.get("/source", api="shop", file=name).status_code == 404


def test_a_name_in_a_report_cannot_lead_out_of_the_folders(tmp_path, write):
    secret = write("key", "outside/secret.py")
    write("fine", "src/app/main.py")
    (tmp_path / "src/app/secret.py").symlink_to(secret)
    (tmp_path / "src/linked").symlink_to(secret.parent)
    files = SourceFiles([tmp_path / "src"])
    assert files.read_lines("app/main.py", {"app/main.py"}) == ["fine"]
    for name in (str(secret), "../outside/secret.py", "app/secret.py", "linked/secret.py"):
        with pytest.raises(RestmeterError, match="in none of the folders"):
            files.read_lines(name, {name})


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_command_prints_its_address_and_leaves_nothing_behind(tmp_path, monkeypatch, ending):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with started("serve", write_run(tmp_path), "--listen", "localhost:0") as server:
        site = Served(re.search(r"http://127\.0\.0\.1:\S+", server.stderr.readline())[0])
        assert "The run covered 3 of 4 operations" in text_of(site.page("/"))
        assert cells(site.page("/sql", q="select 1"), "Result") == [["1"]]
        server.send_signal(ending)
        server.wait(PATIENCE)
        assert server.stdout.read() + server.stderr.read() == "Press Ctrl-C to stop.\n"
    assert (server.returncode, list(scratch.iterdir())) == (0, [])
