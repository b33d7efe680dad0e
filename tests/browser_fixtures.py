"""Real Chromium. A test fails if one of its pages writes to the console or asks another host."""

from urllib.parse import urlsplit

import needs
import pytest
from proxy_harness import PATIENCE

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = needs.program("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    contexts, messages, hosts = [], [], set()

    def open_page(address, width=1200, height=700, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", messages.append)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(address)
        page.messages = messages
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert (messages, hosts - {None, "127.0.0.1"}) == ([], set())
