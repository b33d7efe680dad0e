import base64
import json
import os
import subprocess
import threading

import needs
import pytest
from builders import write_run
from experiments import started, write_experiment
from foreign_apis import installed
from keyboard import copied_command, tab_to
from measured_runs import recorded
from pages import MARKUP, serving
from playwright.sync_api import expect
from python_shop import SPECIFICATION, write_shop, write_suite
from tiny_jvm import free_port

from restmeter.web import live

pytestmark = pytest.mark.slow


def follow(page, target):
    """Reach a link or a button by Tab, press Enter, and wait for the page that it leads to."""
    tab_to(page, target)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.wait_for_selector("main:not([data-working])")
    assert page.locator("img, body script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def tab(page, name):
    follow(page, page.locator(".bar").get_by_role("link", name=name))


def cell(page, heading):
    return page.locator(f"td[data-h='{heading}'] a")


@pytest.mark.parametrize(
    ("width", "scheme"), [(1200, "light"), (360, "dark")], ids=["desk", "phone"]
)
def test_the_keyboard_goes_through_every_page(open_page, site, width, scheme):
    page = open_page(site.address, width, color_scheme=scheme)
    heading = page.locator("h1")
    follow(page, page.get_by_text("all its figures and statistics"))
    expect(page.locator("figure svg").first).to_be_visible()

    tab(page, "Operations")
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("post carts")
    follow(page, page.get_by_role("button", name="Find"))
    follow(page, cell(page, "operation"))
    expect(heading).to_have_text("POST /carts")
    follow(page, page.get_by_role("link", name="responses 5xx").first)
    expect(page.locator("#found")).to_have_text("2 requests")
    follow(page, cell(page, "seq"))
    expect(page.locator(".sides")).to_contain_text(MARKUP)
    assert copied_command(page).startswith("curl ")
    follow(page, page.locator("dd code a"))
    follow(page, cell(page, "run"))
    expect(heading).to_contain_text("shop / ")

    tab(page, "Runs")
    follow(page, page.get_by_role("button", name="Compare side by side"))
    expect(page.locator("main")).to_contain_text("Only one of them")
    tab(page, "Faults")
    follow(page, page.get_by_role("link", name="Other logged errors"))
    follow(page, cell(page, "description"))
    expect(page.locator(".trace")).to_contain_text("the cache is full")
    tab(page, "Conformance")
    follow(page, cell(page, "kind"))
    follow(page, cell(page, "requests"))
    tab(page, "Code")
    follow(page, cell(page, "file"))
    follow(page, page.locator("#L7 a"))
    expect(page.locator("main")).to_contain_text("First to reach it")
    tab(page, "Audit")
    tab(page, "Jobs")
    expect(page.locator("main")).to_contain_text("No job is named yet.")

    tab(page, "SQL")
    tab_to(page, page.get_by_role("textbox", name="Query"))
    page.keyboard.press("Control+A")
    page.keyboard.type("select count(*) * 11 as n from runs")
    page.keyboard.press("Control+Enter")
    expect(page.locator("td")).to_have_text("44")
    tab_to(page, page.get_by_role("link", name="CSV"))
    with page.expect_download() as saved:
        page.keyboard.press("Enter")
    assert saved.value.path().read_text() == "n\n44\n"


def test_a_slow_start_an_old_link_and_a_lost_server_each_say_so(open_page, tmp_path, monkeypatch):
    may_read, make_study = threading.Event(), live.make_study
    monkeypatch.setattr(live, "make_study", lambda *given: may_read.wait() and make_study(*given))
    with serving(write_run(tmp_path)) as site:
        page = open_page(site.url("/operations"))
        expect(page.locator("h1")).to_have_text("Reading the sources…")
        may_read.set()
        expect(page.locator("h1")).to_have_text("Operations")
        page.goto(f"{site.origin}/requests?status=500&token=old")
        page.get_by_label("Token").fill(site.token)
        page.keyboard.press("Enter")
        expect(page.locator("#found")).to_have_text("1 request")
    expect(page.get_by_role("status")).to_contain_text("does not answer")
    page.close()
    assert all("Failed to load resource" in message for message in page.messages)
    page.messages.clear()


def test_curves_grow_during_a_recording_and_a_line_leads_to_its_request(open_page, tmp_path):
    command, options = (
        write_shop(tmp_path, port := free_port()),
        ["--code", "shop", "--per-request"],
    )
    reading = {"options": {"spec": tmp_path / "openapi.json"}, "code": [tmp_path / "shop"]}
    with recorded(tmp_path, port, options, command) as run, serving(run.out, **reading) as site:
        run.call("GET /look")
        page = open_page(site.address)
        expect(cell(page, "operations covered")).to_have_text("1")
        curve = page.locator("#under-way figure").first.inner_html()
        run.call("GET /buy/11")
        run.call("GET /buy/1")
        expect(cell(page, "requests")).to_have_text("3")
        expect(cell(page, "operations covered")).to_have_text("2")
        assert page.locator("#under-way figure").first.inner_html() != curve
        run.process.terminate()
        expect(page.locator("#under-way")).to_have_count(0)
        tab(page, "Code")
        follow(page, cell(page, "file").filter(has_text="till.py"))
        expect(page.locator(".missed", has_text="return os.sep")).to_be_visible()
        follow(page, page.locator(".covered", has_text="return str(").locator("a"))
        follow(page, cell(page, "seq"))
        expect(page.locator("h1")).to_have_text("GET /buy/1")
        page.close()


def test_an_experiment_is_watched_and_not_locked_out(open_page, tmp_path):
    experiment = write_experiment(tmp_path, top="repetitions = 1", budget="10m")
    (tmp_path / "results").mkdir()
    with serving(tmp_path / "results") as site, started("run", experiment):
        page = open_page(site.address)
        expect(page.locator("#under-way figure").first).to_be_visible()
        expect(page.locator("#under-way")).to_contain_text("walker")
        page.close()


def test_a_page_s_command_gets_the_fault_from_kinto(open_page, tmp_path):
    needs.program("curl")
    command, _ = installed.kinto(tmp_path, port := free_port())
    credentials = "Basic " + base64.b64encode(b"ann:a-long-password").decode()
    headers = {"Authorization": credentials, "If-None-Match": "*hv"}
    with recorded(tmp_path, port, [], command) as run, serving(run.out) as site:
        account = {"data": {"password": "a-long-password"}}
        assert run.call("PUT /v1/accounts/ann", account)[0] == 201
        assert run.call("GET /v1/buckets", headers=headers)[0] == 500
        page = open_page(site.url("/faults"))
        follow(page, cell(page, "description"))
        expect(page.locator(".trace")).to_contain_text("kinto")
        line = copied_command(page)
        page.close()

        def send(**variables):
            environment = {"PATH": os.environ["PATH"], "BASE_URL": f"http://127.0.0.1:{port}"}
            return subprocess.run(
                ["sh", "-c", line], env=environment | variables, capture_output=True, text=True
            )

        refused = send()
        assert (refused.stdout, "set API_AUTHORIZATION" in refused.stderr) == ("", True)
        assert send(API_AUTHORIZATION=credentials).stdout.startswith("HTTP/1.1 500")


def test_a_job_is_started_for_some_operations_and_stopped_after_a_restart(open_page, tmp_path):
    command = list(map(str, write_shop(tmp_path, port := free_port())))
    write_suite(
        tmp_path / "suite.json", ["GET /look", "GET /share/3", "GET /stream"], SPECIFICATION
    )
    (config := tmp_path / "restmeter.toml").write_text(
        f'[jobs.shop]\nreplay = "suite.json"\ntarget = "http://127.0.0.1:{port}"\ntimeout = "10m"\n'
        f"command = {json.dumps(command)}\n[jobs.shop.gate]\nmin = {{ operations_covered = 1 }}\n"
    )
    sources, options = [tmp_path / "restmeter-jobs/runs"], {"config": config}

    def start(page, *operations):
        tab(page, "Jobs")
        follow(page, cell(page, "job"))
        page.get_by_text("Only some operations").click()
        for name in operations:
            page.get_by_label(name).check()
        follow(page, page.get_by_role("button", name="Start"))

    with serving(*sources, options=options) as site:
        page = open_page(site.address, 360)
        expect(page.locator("h1")).to_have_text("No runs yet")
        start(page, "GET /look", "GET /share/3")
        expect(page.locator("#verdict")).to_contain_text("1 of 2 tests failed")
        follow(page, page.get_by_role("link", name="shop / replay"))
        expect(page.locator(".headline")).to_contain_text("1 fault cause")
        start(page, "GET /stream")
        assert site.client.post(site.url("/job/start", name="shop")).status_code == 400
        page.close()
    with serving(*sources, options=options) as site:
        page = open_page(site.url("/job", name="shop"))
        follow(page, page.get_by_role("button", name="Stop"))
        follow(page, page.get_by_role("button", name="Kill"))  # the test under way never ends
        expect(page.locator("td[data-h=state]")).to_have_text(["stopped", "failed"])
        expect(page.locator("td[data-h=gate]").last).to_have_text("passed")
        page.close()
