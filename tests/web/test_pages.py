import csv
import re
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest
from lxml import html
from pages import MARKUP, cells, column, page_of, text_of

from restmeter.web.pages import VIEWS

DEEP = {"api": "shop", "tool": "deep", "run": "1"}


@pytest.fixture(scope="module")
def crawled(site):
    """Pages by their addresses: a few of each kind that links lead to."""
    waiting = ["/?token=" + site.token, site.url("/compare", a="pets/deep/1", b="pets/noisy/1")]
    pages, kinds = {}, Counter()
    for address in waiting:
        response = site.client.get(address)
        assert response.status_code == 200, (address, response.text)
        is_page = "html" in response.headers["content-type"]
        pages[address] = html.fromstring(response.text if is_page else "<p>a file</p>")
        for link in pages[address].xpath("//a/@href[starts-with(., '/')]"):
            parts = urlsplit(link)
            kind = parts.path, *sorted(parse_qs(parts.query))
            is_variant = "." in "".join(kind) or "download" in kind
            most = {"/requests": 4, "/sql": 1, "/run": 4}.get(parts.path, 2)
            if link not in waiting and not is_variant and kinds[kind] < most:
                kinds[kind] += 1
                waiting.append(link)
    return pages


def test_links_lead_to_every_page_of_the_study(crawled):
    reached = {urlsplit(address).path for address in crawled}
    assert {view.path for view in VIEWS if view.needs_study} <= reached


def test_logged_text_stays_text_on_every_page(crawled):
    for address, page in crawled.items():
        assert page.xpath("//img | //body//script") == [], address
    assert sum(MARKUP in page.text_content() for page in crawled.values()) > 10


def test_each_count_of_requests_leads_to_just_so_many(site, crawled):
    counts = {
        link.get("href"): int(number[0].replace(",", ""))
        for page in crawled.values()
        for link in page.xpath("//a[starts-with(@href, '/requests')]")
        if (number := re.match(r"[\d,]+", link.text_content()))
    }
    assert len(counts) > 30
    for link, count in counts.items():
        assert len(site.client.get(link + "&download=csv").text.splitlines()[1:]) == count, link


def test_the_overview_says_what_the_report_says(site, tmp_path):
    report = page_of(site.root / "results", tmp_path)
    summaries = [page.get_element_by_id("summary") for page in (report, site.page("/"))]
    written, served = (sorted(each.xpath(".//p/text() | .//li/text()")) for each in summaries)
    assert written == served
    assert cells(html.fromstring(site.get("/report").content), "Runs") == cells(report, "Runs")


def test_an_exchange_is_whole_and_its_command_has_no_secret(site):
    page = site.page("/request", **DEEP, seq=1)
    assert "Authorization: Bearer s3cr3t-t0ken" in text_of(page)
    assert "s3cr3t" not in page.findtext(".//textarea")
    body = site.get("/request/body", **DEEP, seq=4, side="response")
    assert (body.content, body.headers["content-type"]) == (b"\xff\x00", "application/octet-stream")
    logged = site.page("/request", api="pets", tool="deep", run="1", seq=2)
    assert 'File "/app/pets.py", line 11' in text_of(logged)


def test_a_cause_has_its_trace_and_the_runs_that_found_it(site):
    (link,) = site.page("/faults").xpath("//td/a[starts-with(., 'KeyError')]/@href")
    page = site.follow(link)
    assert "KeyError: 'collar'" in page.findtext(".//pre[@class='trace']")
    assert [row[:3] for row in cells(page, "Runs that found it")] == [
        ["deep", "1", "1"],
        ["noisy", "1", "3"],
    ]


def test_two_runs_side_by_side(site):
    page = site.page("/compare", a="pets/deep/1", b="pets/noisy/1")
    assert ["fault causes", "3", "2"] in cells(page, "All numbers")
    assert [row[:2] for row in cells(page, "Operations")] == [["GET /pets/{id}", "A"]]
    assert sorted(column(page, "Fault causes", "found by")) == ["A", "A", "B"]
    page = site.page("/compare", a="shop/deep/1", b="shop/<img src=x.png>&a=#b/1")
    assert [row[1:] for row in cells(page, "Lines")] == [["A", "2", "2, 7"], ["B", "1", "3"]]


def test_lines_are_coloured_and_lead_to_their_requests(site):
    def states(**scope):
        lines = site.page("/source", file="shop/Cart.java", **scope).xpath(
            "//div[@class='source']/div"
        )
        return {int(line.get("id")[1:]): line.get("class") for line in lines if line.get("class")}

    assert states(**DEEP) == {1: "covered", 2: "partly", 3: "missed", 7: "covered", 8: "missed"}
    assert states(api="shop")[3] == "covered"
    page = site.page("/line", **DEEP, file="shop/Cart.java", line=1)
    assert column(page, "First to reach it", "seq") == ["1"]


def test_a_list_is_searched_filtered_sorted_and_saved(site):
    def operations(**asked):
        params = {f"top-operations.{name}": value for name, value in asked.items()}
        return column(site.page("/operations", **params), "Operations", "operation")

    assert operations(q="CARTS get") == ["GET /carts"]
    assert operations(covered="no", api="shop") == ["POST /carts"]
    assert operations(sort="-requests")[0] == "GET /carts"
    assert operations(q="nothing", page="x") == []
    saved = site.get("/operations", download="top-operations", **{"top-operations.q": "carts"})
    assert [row["requests"] for row in csv.DictReader(saved.text.splitlines())] == ["2", "244"]
    assert "'=1+1" in site.get("/requests", **DEEP, download="csv").text


def test_requests_come_in_pages_and_are_searched_in_their_bodies(site):
    page, seen = site.page("/requests", **DEEP), []
    while seen.extend(column(page, "This page", "seq")) or (
        link := page.xpath("//a[@rel='next']/@href")
    ):
        page = site.follow(link[0])
    assert seen == [str(n) for n in range(1, 126)]
    assert column(site.page("/requests", text="FOR LUNCH"), "This page", "status") == ["503"]


@pytest.mark.parametrize(
    ("path", "params", "status", "said"),
    [
        ("/nowhere", {}, 404, "There is no such page."),
        ("/run", DEEP | {"run": MARKUP}, 404, "There is no run of shop / deep / </pre>"),
        ("/run", {"api": "shop"}, 400, "The address lacks its tool."),
        ("/request", DEEP | {"seq": "999"}, 404, "This run has no request 999."),
        ("/request", DEEP | {"seq": "1 or 1"}, 400, "must be a whole number"),
        ("/requests", {"after": "[1]"}, 400, "The address is damaged"),
        ("/requests", {"status": "'"}, 400, "404, 5XX or none"),
        ("/fault", {"api": "shop", "cause": "x"}, 404, "has no fault cause x"),
        (
            "/compare",
            {"a": "pets/deep/1", "b": "shop/deep/1"},
            400,
            "two different runs of one API",
        ),
        ("/runs", {"download": "x"}, 404, "no such list"),
        ("/job", {"name": "x"}, 404, "names no job x"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(site, path, params, status, said):
    response = site.get(path, **params)
    assert response.status_code == status
    assert said in text_of(html.fromstring(response.text))
