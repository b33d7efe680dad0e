import needs
import pytest
from builders import WORKED, Request, write_run
from playwright.sync_api import sync_playwright

from restmeter import Study

pytestmark = pytest.mark.slow
MARKUP = "</pre></svg><img src=x.png><script>document.title='ran'</script>"
TOOL = "<img src=x.png>$x^$"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = needs.program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.mark.parametrize("tools", [[TOOL], [TOOL, "other"]], ids=["run", "study"])
def test_the_page_is_quiet_and_logged_markup_stays_text(browser, tmp_path, tools):
    hostile = [
        Request(13, "POST /pets", 500, MARKUP, request_body=MARKUP),
        Request(14, f"GET /{MARKUP}", 404),
    ]
    for tool in tools:
        write_run(tmp_path, WORKED + hostile, name=f"pets/{tool}/1")
    with Study(tmp_path / "results") as study:
        study.report(out := tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 360, "height": 700})
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(out.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert (messages, requests) == ([], [out.as_uri()])
    assert page.locator("img, script").count() == 0
    assert page.locator("figure svg").count() > 0
    assert "<img src=x.png><script>" in page.inner_text("main")
    assert TOOL in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
