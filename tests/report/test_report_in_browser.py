import subprocess

import needs
import pytest
from builders import WORKED, WORKED_COVERAGE, Request, write_run
from keyboard import copied_command, tab_to
from pages import MARKUP, page_of
from rival_tools import write_rivals

pytestmark = pytest.mark.slow
TOOL = "<img src=x.png>$x^$"
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"


def report_of(source, folder):
    page_of(source, folder)
    return (folder / "report.html").as_uri()


@pytest.mark.parametrize("tools", [[TOOL], [TOOL, "other"]], ids=["run", "study"])
def test_logged_markup_stays_text_and_nothing_scrolls_away_on_a_phone(open_page, tmp_path, tools):
    hostile = [
        Request(13, "POST /pets", 500, MARKUP, request_body=MARKUP),
        Request(14, f"GET /{MARKUP}", 404),
    ]
    for tool in tools:
        write_run(tmp_path, WORKED + hostile, name=f"pets/{tool}/1")
    page = open_page(report_of(tmp_path / "results", tmp_path), width=360)
    page.evaluate(UNFOLD)
    assert page.locator("img, script").count() == 0
    assert page.locator("figure svg").count() > 0
    assert "<img src=x.png><script>" in page.inner_text("main")
    assert TOOL in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    rights = page.locator("td").evaluate_all(
        "all => all.map(td => td.getBoundingClientRect().right)"
    )
    assert max(rights) <= 360


def test_the_keyboard_copies_a_command_and_never_hides_under_the_bar(open_page, tmp_path):
    page = open_page(report_of(write_rivals(tmp_path), tmp_path), height=400)
    tab_to(page, page.locator(".fault summary"))
    page.keyboard.press("Enter")
    assert copied_command(page) == page.locator("textarea").first.input_value()
    tab_to(page, page.locator("#leaderboard summary"), "Shift+Tab")


def test_a_link_opens_what_is_folded_around_its_entry(open_page, tmp_path):
    address = report_of(write_rivals(tmp_path), tmp_path)
    page = open_page(address)
    for entry in (page.locator(".entry").last, page.locator("#method-runs tbody tr").last):
        assert not entry.is_visible()
        name = entry.get_attribute("id")
        assert open_page(f"{address}#{name}").locator(f"#{name}").is_visible()


def test_the_dark_theme_reaches_the_figures(open_page, tmp_path):
    address = report_of(write_run(tmp_path), tmp_path)
    for scheme, is_dark in (("light", False), ("dark", True)):
        page = open_page(address, color_scheme=scheme)

        def is_bright(selector, style, page=page):
            colour = page.locator(selector).last.evaluate(f"each => getComputedStyle(each).{style}")
            return int(colour.removeprefix("rgb(").split(",")[0]) > 128

        assert is_bright("body", "backgroundColor") != is_dark
        assert is_bright("figure text", "fill") == is_dark


def test_print_has_what_is_folded_and_every_column(open_page, tmp_path):
    long_name = "a-tool-with-a-very-long-name-that-goes-on-and-on"
    failure = Request(
        13, "POST /pets", 500, "the-last-response", request_body="x" * 9000 + " its-end"
    )
    for tool, more in ((long_name, 355), ("other", 1234)):
        padding = [Request(14, "GET /pets", 200)] * (more - len(WORKED) - 1)
        requests = [*WORKED, failure, *padding]
        write_run(tmp_path, requests, WORKED_COVERAGE, name=f"pets/{tool}/run-20270102-030405")
    page = open_page(report_of(tmp_path / "results", tmp_path))
    numbers = page.locator("td.n").all_text_contents()
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = [needs.program("pdftotext"), "-layout", tmp_path / "report.pdf", "-"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    words = printed.split()
    assert {"355", "1234", "60.0%"} <= set(numbers)
    assert [n for n in set(numbers) if words.count(n) < numbers.count(n)] == []
    assert "the-last-response" in words
    assert "x" * 9000 + "its-end" in "".join(words)
