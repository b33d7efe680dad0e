"""Makes the response for a page: the page itself, a download, or a page on what went wrong."""

import logging
import time
from collections.abc import Mapping

from starlette.responses import HTMLResponse, Response

from restmeter.errors import RestmeterError, muting_this_thread
from restmeter.report.parts import Table
from restmeter.report.rendering import template_environment
from restmeter.web.links import Links
from restmeter.web.lists import ListControls
from restmeter.web.live import LiveStudy
from restmeter.web.pages import TABS, View
from restmeter.web.snapshot import Snapshot
from restmeter.web.visit import Download, NotFound, NothingToShow, Page, Services, Visit

log = logging.getLogger("restmeter")


class Responder:
    """Lives as long as the server. Its methods may take long, and run in any thread."""

    def __init__(self, live: LiveStudy, services: Services, token: str) -> None:
        self.live, self.services, self.token = live, services, token
        self._templates = template_environment(__package__)

    def stamp(self, kind: str) -> str:
        """What changes when the pages on the `study` do, or those on the `jobs`."""
        study = f"{self.live.version}-{self.live.is_behind:d}"
        return study if kind == "study" else f"{study}-{self.services.jobs.stamp()}"

    def page(self, view: View, params: Mapping[str, str]) -> Response:
        links = Links(self.token, view.path, params)
        self.live.want_news()
        if view.needs_study:
            self.live.catch_up()
        kind = "study" if view.needs_study else "jobs"
        stamp = kind, self.stamp(kind)  # first, so that no change can slip in behind it
        with self.live.snapshot() as snapshot, muting_this_thread():
            try:
                made = view.make(Visit(links, self.services, snapshot))
                if isinstance(made, Page) and "download" in params:
                    made = _list_as_file(made, links)
                if isinstance(made, Download):
                    return _attachment(made)
                return self._render(made, links, view.tab, snapshot, stamp)
            except NothingToShow:
                page = Page("No runs yet", template="empty.html")
                return self._render(page, links, view.tab, None, stamp)
            except RestmeterError as error:
                return self.problem(links, view.tab, error)
            except Exception as error:
                failure = error
        log.error(
            "unexpected %r on the page %s. This is a bug in restmeter.",
            failure,
            view.path,
            exc_info=failure,
        )
        text = f"Unexpected {failure!r}. This is a bug in restmeter. Please report it."
        return self._notice(links, view.tab, "Something went wrong", text, 500)

    def problem(self, links: Links, tab: str, error: RestmeterError) -> Response:
        if isinstance(error, NotFound):
            return self._notice(links, tab, "Not found", str(error), 404)
        return self._notice(links, tab, "That cannot be done", str(error), 400)

    def working(self, view: View, params: Mapping[str, str]) -> Response:
        """What a browser shows until a slow page is ready."""
        is_reading = view.needs_study and not self.live.has_tried
        page = Page("Reading the sources…" if is_reading else "Working…", template="working.html")
        return self._render(page, Links(self.token, view.path, params), view.tab, status=202)

    def token_form(self, params: Mapping[str, str]) -> Response:
        """It says nothing of the study, and keeps the rest of the address."""
        kept = {name: value for name, value in params.items() if name != "token"}
        return HTMLResponse(self._templates.get_template("token.html").render(kept=kept), 403)

    def _notice(self, links: Links, tab: str, title: str, text: str, status: int) -> Response:
        page = Page(title, template="problem.html", values={"text": text})
        return self._render(page, links, tab, status=status)

    def _render(
        self,
        page: Page,
        links: Links,
        tab: str,
        snapshot: Snapshot | None = None,
        stamp: tuple[str, str] | None = None,
        status: int = 200,
    ) -> Response:
        html = self._templates.get_template(page.template).render(
            page.values,
            page=page,
            navigation=links,
            tabs=TABS,
            tab=tab,
            looks=snapshot.data.looks if snapshot else {},
            stamp=stamp if page.is_live else None,
            read_at=snapshot and time.strftime("%H:%M:%S", time.localtime(snapshot.read_at)),
            is_behind=self.live.is_behind and stamp and stamp[0] == "study",
            reading_problem=self.live.problem,
        )
        return HTMLResponse(html, status)


def _list_as_file(page: Page, links: Links) -> Download:
    """The rows of one of a page's lists that fit its search, unrounded."""
    key = links.params["download"]
    for section in page.sections:
        for part in section.parts:
            if isinstance(part, Table) and section.key_of(part) == key:
                lines = ListControls(part, key, links.params, links.changed).lines
                rows = part.rows.take([line.place for line in lines]) if lines else part.rows[:0]
                return Download.of_rows(key, rows, "csv")
    raise NotFound("this page has no such list.")


def _attachment(download: Download) -> Response:
    disposition = f'attachment; filename="{download.name}"'
    headers = {"content-disposition": disposition}
    return Response(download.content, media_type="application/octet-stream", headers=headers)
