"""The proxy's shortcuts change nothing that an addon or the log can see."""

import json
from types import SimpleNamespace

import pytest
from mitmproxy import http, options, version
from mitmproxy.proxy.context import Context
from proxy_harness import Api, recording, rows, wait_for

from restmeter.proxy_addons.patches import tuning

# Taken as the tests are collected, so before any of them has run a proxy in this process.
STOCK = [(owner, name, getattr(owner, name)) for owner, name, _ in tuning.REPLACEMENTS]

HOOKS = [
    *["client_connected", "next_layer", "requestheaders", "request", "server_connect"],
    *["server_connected", "responseheaders", "response", "client_disconnected"],
    "server_disconnected",
]
# Each hook writes down its name.
ADDON = """
import asyncio, pathlib
def note(name):
    with open(pathlib.Path(__file__).with_name("seen"), "a") as file:
        print(name, file=file)
async def later(name):
    await asyncio.sleep(0)
    note(name)
for name in {hooks}:
    globals()[name] = lambda data, name=name: {call}(name)
"""
LATE = """
import asyncio
def request(flow):
    flow.intercept()
    asyncio.get_running_loop().call_later(0.01, resume, flow)
def resume(flow):
    flow.request.content = b"resumed"
    globals()["response"] = lambda flow: flow.response.set_content(flow.response.content + b"!")
    flow.resume()
"""


@pytest.fixture(autouse=True)
def stock_mitmproxy(monkeypatch):
    """Undo the tuning of any earlier proxy, or our functions would be compared with themselves."""
    for owner, name, function in STOCK:
        assert function.__module__ != tuning.__name__
        monkeypatch.setattr(owner, name, function)


@pytest.fixture
def master():
    return SimpleNamespace(options=options.Options())


def tuned():
    return [getattr(owner, name) is ours for owner, name, ours in tuning.REPLACEMENTS]


@pytest.fixture(scope="module")
def api():
    with Api() as server:
        yield server


@pytest.mark.parametrize(
    ("hooks", "call", "expected"),
    [
        pytest.param(HOOKS, "later", HOOKS, id="every hook, awaited"),
        pytest.param(["update"], "note", ["update"] * 4, id="update follows hooks it has not"),
    ],
)
def test_an_addon_gets_its_hooks_in_order(api, tmp_path, hooks, call, expected):
    (tmp_path / "addon.py").write_text(ADDON.format(hooks=json.dumps(hooks), call=call))
    seen = tmp_path / "seen"
    with recording(api.url, tmp_path / "run", "-s", tmp_path / "addon.py") as proxy:
        assert proxy.call("/echo", b"a") == (200, b"a")
        wait_for(lambda: len(seen.read_text().split()) >= len(expected))
    assert seen.read_text().split() == expected


def test_an_addon_may_hold_a_flow_and_gain_a_hook(api, tmp_path):
    (tmp_path / "addon.py").write_text(LATE)
    with recording(api.url, tmp_path / "run", "-s", tmp_path / "addon.py") as proxy:
        assert proxy.call("/echo", b"a") == (200, b"resumed!")
        assert proxy.row("/echo")["response_body"] == b"resumed"


def test_clients_that_leave_at_once_all_get_a_row(api, tmp_path):
    with recording(api.url, tmp_path / "run") as proxy:
        for number in range(50):
            proxy.send(b"PUT /hang/%d HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi" % number).close()
        wait_for(lambda: len(rows(proxy.out)) == 50)
        assert {(row["outcome"], row["request_body"]) for row in rows(proxy.out)} == {
            ("timeout", b"hi")
        }


@pytest.mark.parametrize("name", ["accept", b"ACCEPT", "empty", "absent", "\udcff", "É", "é"])
def test_headers_read_as_mitmproxy_reads_them(name):
    fields = [(b"Accept", b"a"), (b"Empty", b""), (b"accept", b"\xff"), (b"\xff", b"b")]
    headers = http.Headers([*fields, ("É".encode(), b"c")])
    assert tuning._header_values(headers, name) == headers.get_all(name)
    assert tuning._header(headers, name, 7) == headers.get(name, 7)
    assert tuning._has_header(headers, name) == (name in headers)


def test_options_read_as_mitmproxy_reads_them():
    settings = options.Options(listen_port=1, ignore_hosts=["a"])
    tuning._option(settings, "ignore_hosts").append("changes only a copy")
    assert settings.ignore_hosts == ["a"]
    for name in settings.keys():  # noqa: SIM118
        assert tuning._option(settings, name) == getattr(settings, name)
    with pytest.raises(AttributeError):
        tuning._option(settings, "absent")


def test_a_wrong_type_is_refused_each_time():
    message = http.Response.make().data
    tuning._check_types(message)
    message.content = "not bytes"
    for _ in range(2):
        with pytest.raises(TypeError):
            tuning._check_types(message)


def test_an_unknown_mitmproxy_is_left_as_it_is(monkeypatch, master):
    monkeypatch.setattr(version, "VERSION", "13.0.0")
    stock = object()
    monkeypatch.setattr(http.Headers, "get", stock)
    tuning.install(master)
    assert http.Headers.get is stock


def test_a_later_mitmproxy_with_the_same_helpers_is_tuned(monkeypatch, master):
    monkeypatch.setattr(version, "VERSION", "13.0.0")
    assert tuning.install(master) == []
    assert all(tuned())


def with_another_field(context, client, options):
    context.client, context.options = client, options
    context.server = context.layers = context.another = None


@pytest.mark.parametrize(
    ("owner", "name", "changed"),
    [
        pytest.param(http.Headers, "get", lambda *_: "other", id="headers are read otherwise"),
        pytest.param(Context, "__init__", with_another_field, id="a fork has more to copy"),
    ],
)
def test_one_changed_helper_keeps_all_of_them_stock(monkeypatch, master, owner, name, changed):
    monkeypatch.setattr(owner, name, changed)
    (difference,) = tuning.install(master)
    assert difference.endswith(owner.__name__)
    assert not any(tuned())
