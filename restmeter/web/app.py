"""The routes: the pages, their style and script, the news that they ask for, and two buttons."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from importlib.resources import files
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from restmeter.errors import RestmeterError
from restmeter.report.rendering import style_sheet
from restmeter.web.guard import Guard
from restmeter.web.links import Links
from restmeter.web.pages import VIEWS, View
from restmeter.web.responder import Responder
from restmeter.web.visit import NotFound

_PATIENCE_S = 0.9  # after this, a browser gets a page that says so, and asks again
_LARGEST_FORM = 1 << 20


def make_app(responder: Responder) -> ASGIApp:
    static = files(__package__) / "static"
    style = style_sheet() + (static / "app.css").read_text(encoding="utf-8")
    script = (static / "app.js").read_text(encoding="utf-8")
    under_way: dict[str, Future[Response]] = {}  # by address, so that asking again joins in

    async def page(view: View, request: Request) -> Response:
        params, address = dict(request.query_params), str(request.url)
        if (made := under_way.get(address)) is None:
            made = under_way[address] = _in_thread(partial(responder.page, view, params))
            made.add_done_callback(lambda _: under_way.pop(address, None))
        is_shown = request.headers.get("sec-fetch-mode") == "navigate"
        is_shown &= not view.is_file and "download" not in params
        waited = asyncio.wrap_future(made)
        await asyncio.wait([waited], timeout=_PATIENCE_S if is_shown else None)
        return waited.result() if waited.done() else responder.working(view, params)

    def news(_: Request) -> Response:
        responder.live.want_news()
        return JSONResponse({kind: responder.stamp(kind) for kind in ("study", "jobs")})

    def unknown(request: Request, _: Exception) -> Response:
        return responder.problem(
            Links(responder.token, "/", {}), "", NotFound("there is no such page.")
        )

    routes = [
        *(Route(view.path, partial(page, view)) for view in VIEWS),
        Route("/news", news),
        Route("/app.css", lambda _: Response(style, media_type="text/css")),
        Route("/app.js", lambda _: Response(script, media_type="text/javascript")),
        Route("/job/start", _button(responder, _start), methods=["POST"]),
        Route("/job/stop", _button(responder, _stop), methods=["POST"]),
    ]
    app = Starlette(routes=routes, exception_handlers={404: unknown})
    return Guard(app, responder.token, lambda request: responder.token_form(request.query_params))


def _in_thread(work: Callable[[], Response]) -> Future[Response]:
    """Unlike a pool's, this thread does not keep the process alive after Ctrl-C."""
    future: Future[Response] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="restmeter-page", daemon=True).start()
    return future


def _button(
    responder: Responder, press: Callable[[Responder, Links, dict[str, list[str]]], str]
) -> Callable[[Request], Awaitable[Response]]:
    """The handler of a form. `press` does the work, and returns the page to go on to."""

    def pressed(links: Links, form: bytes) -> Response:
        try:
            if len(form) > _LARGEST_FORM:
                raise RestmeterError("the form is too large.")
            chosen = parse_qs(form.decode(errors="replace"))
            return RedirectResponse(press(responder, links, chosen), 303)
        except RestmeterError as error:
            return responder.problem(links, "Jobs", error)

    async def handle(request: Request) -> Response:
        form = b""
        async for chunk in request.stream():
            form += chunk if len(form) <= _LARGEST_FORM else b""
        links = Links(responder.token, request.url.path, request.query_params)
        return await asyncio.wrap_future(_in_thread(partial(pressed, links, form)))

    return handle


def _start(responder: Responder, links: Links, chosen: dict[str, list[str]]) -> str:
    execution = responder.services.jobs.start(links.params.get("name", ""), chosen)
    return links.to("/execution", name=execution.job, id=execution.id)


def _stop(responder: Responder, links: Links, form: dict[str, list[str]]) -> str:
    responder.services.jobs.stop(name := links.params.get("name", ""), kill="kill" in form)
    return links.to("/job", name=name)
