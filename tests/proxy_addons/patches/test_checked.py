"""The real proxy, on a copy of mitmproxy in which something has been renamed."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import mitmproxy
import pytest
from mitmdumps import INSTALLED, started
from mitmproxy.version import VERSION
from places import ROOT
from proxy_harness import PATIENCE, Api, command, manifest, recording

from restmeter import proxy_addons
from restmeter.proxy_addons.patches.checked import TESTED_VERSION

# Writes down which patches the process has.
WITNESS = """
import json, pathlib
from mitmproxy import http, optmanager
from mitmproxy.proxy import context, mode_servers
from mitmproxy.proxy.layers import http as layers
parts = {
    "layers": [layers.HttpStream],
    "dispatch": [mode_servers.ProxyConnectionHandler],
    "tuning": [http.Headers.get_all, optmanager.OptManager.__getattr__, context.Context.fork],
}
ours = {name: list({"restmeter" in p.__module__ for p in found}) for name, found in parts.items()}
pathlib.Path(__file__).with_suffix(".json").write_text(json.dumps(ours))
"""


@pytest.fixture
def alter(tmp_path, monkeypatch):
    """Give every later process a mitmproxy with a text replaced throughout, so it still works."""

    def alter(old, new):
        copy = tmp_path / "altered/mitmproxy"
        shutil.copytree(Path(mitmproxy.__file__).parent, copy, ignore=lambda *_: ["static"])
        count = 0
        for path in copy.rglob("*.py"):
            text, found = re.subn(old, new, path.read_text("utf-8"))
            if found:
                path.write_text(text, "utf-8")
                count += found
        assert count
        monkeypatch.setenv("PYTHONPATH", str(copy.parent))

    return alter


@pytest.fixture(scope="module")
def api():
    with Api() as server:
        yield server


@pytest.mark.parametrize(
    ("old", "new", "named", "absent"),
    [
        pytest.param(None, None, None, None, id="nothing is missing"),
        pytest.param(r"\ball_hooks\b", "every_hook", "hooks.all_hooks", "dispatch", id="dispatch"),
        pytest.param(
            r"\._default\b|(?<=\")_default\b", r"\g<0>2", "._default", "tuning", id="tuning"
        ),
    ],
)
def test_a_speed_patch_steps_aside_whole(api, tmp_path, alter, old, new, named, absent):
    if old:
        alter(old, new)
    (tmp_path / "witness.py").write_text(WITNESS)
    with recording(api.url, tmp_path / "run", "-s", tmp_path / "witness.py") as proxy:
        assert proxy.call("/echo", b"a") == (200, b"a")
        assert proxy.row("/echo")["response_body"] == b"a"
        status, output = proxy.stop()
    assert (status, manifest(proxy.out)["ending"]) == (0, "stopped")
    assert f"{named}, so recording is slower" in output if old else "slower" not in output
    assert json.loads((tmp_path / "witness.json").read_text()) == {
        name: [name != absent] for name in ("layers", "dispatch", "tuning")
    }


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        pytest.param("check_killed", "was_killed", "HttpStream.check_killed", id="overridden"),
        pytest.param("_paused_event_queue", "_queue", "._paused_event_queue", id="read"),
        pytest.param("ResponseEndOfMessage", "ResponseEnd", ".ResponseEndOfMessage", id="imported"),
        pytest.param(r"= Http1Server\(", "= _http1.Http1Server(", ".Http1Server", id="replaced"),
        pytest.param(
            "emit_error_hook: bool",
            "emit_error_hook: bool, reason=None",
            "check_killed(self, emit_error_hook)",
            id="called otherwise",
        ),
    ],
)
def test_nothing_is_recorded_if_requests_could_be_lost(api, tmp_path, alter, old, new, named):
    alter(old, new)
    arguments = command(api.url, tmp_path / "run", "--", "touch", tmp_path / "started")
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    for words in f"mitmproxy {VERSION} lacks", named, "could be lost", "pip install mitmproxy==":
        assert words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["altered"]


def test_nothing_is_recorded_if_the_proxy_cannot_be_built(api, tmp_path, alter):
    alter("DisableH2C", "NoH2C")
    arguments = command(api.url, tmp_path / "run")
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert "lacks mitmproxy.addons.disable_h2c.DisableH2C" in result.stderr


def test_the_drop_in_ends_a_mitmdump_whose_chain_it_cannot_join(api, tmp_path, alter):
    alter(r"(self|addons)\.chain\b", r"\1.order")
    script = Path(proxy_addons.__file__).with_name("mitmdump_script.py")
    with started(INSTALLED, tmp_path, api.url, "-s", script) as proxy:
        status, output = proxy.ended()
    assert (status, "Traceback" in output) == (2, False), output
    assert "lacks mitmproxy.addonmanager.AddonManager.chain" in output
    assert "could be lost" in output
    assert not (tmp_path / "results").exists()


def test_the_drop_in_names_its_own_option_for_the_folder(api, tmp_path):
    (tmp_path / "a--out").touch()
    script = Path(proxy_addons.__file__).with_name("mitmdump_script.py")
    options = ["-s", script, "--set", "restmeter_out=a--out/run"]
    with started(INSTALLED, tmp_path, api.url, *options) as proxy:
        output = proxy.ended()[1]
    assert "a--out/run: Not a directory. Choose another restmeter_out." in output


def test_the_version_that_is_recommended_is_the_one_that_is_tested():
    python = ">=" if sys.version_info >= (3, 12) else "<"
    pin = f"mitmproxy=={TESTED_VERSION} ; python_full_version {python} '3.12'"
    assert pin in (ROOT / "constraints.txt").read_text().splitlines()
