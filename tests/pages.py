"""Writes reports and serves studies, and reads their pages without a browser."""

import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx
from builders import restmeter
from lxml import html
from proxy_harness import PATIENCE

from restmeter.web.server import open_site

MARKUP = "</pre></textarea></svg>\"'><img src=x.png><script>document.title='ran'</script>"


def page_of(source, folder, *options):
    result = restmeter("report", source, "-o", folder / "report.html", *options)
    assert result.exit_code == 0, result.stderr
    return html.fromstring((folder / "report.html").read_bytes())


def cells(page, title):
    rows = page.xpath("//details[summary/h3 = $title]//tbody/tr", title=title)
    return [[cell.text_content() for cell in row.xpath("td[@data-h]")] for row in rows]


def column(page, title, heading):
    path = "//details[summary/h3 = $title]//td[@data-h = $heading]"
    return [cell.text_content() for cell in page.xpath(path, title=title, heading=heading)]


def text_of(page):
    return " ".join(page.find(".//main").text_content().split())


class Served:
    """A client of a running server, at the address that it printed."""

    def __init__(self, address):
        self.address, parts = address, urlsplit(address)
        self.origin, self.token = f"http://{parts.netloc}", dict(parse_qsl(parts.query))["token"]
        self.client = httpx.Client(base_url=self.origin, trust_env=False, timeout=PATIENCE)

    def url(self, path, /, **params):
        return str(httpx.URL(self.origin + path, params={**params, "token": self.token}))

    def get(self, path, /, **params):
        return self.client.get(self.url(path, **params))

    def page(self, path, /, **params):
        return self.follow(self.url(path, **params))

    def follow(self, link):
        response = self.client.get(link)
        assert response.status_code == 200, response.text
        return html.fromstring(response.text)


@contextmanager
def serving(*sources, options=None, **choices):
    with open_site(sources, options or {}, listen="0", **choices) as site:
        thread = threading.Thread(target=site.run)
        thread.start()
        served = Served(site.address)
        try:
            yield served
        finally:
            served.client.close()
            site.server.should_exit = True
            thread.join()
