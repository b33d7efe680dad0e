"""The study at one moment, with what its pages share."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import pyarrow.compute as pc

from restmeter import queries
from restmeter.config.settings import Settings
from restmeter.metrics import advice
from restmeter.metrics.session import Session
from restmeter.report import closing_sections, standings, summary
from restmeter.report.apis import api_sections
from restmeter.report.parts import Row
from restmeter.report.report_data import ReportData
from restmeter.web.private_study import PrivateStudy

T = TypeVar("T")


class Reading(NamedTuple):
    """The options that decide what the pages say."""

    settings: Settings
    baselines: tuple[str, ...] = ()
    missing: str | None = None


class Snapshot:
    """Lives until a newer one has taken its place, and the last page that uses it is done.

    What is quick to work out is ready when it is made. What takes a look at every request goes
    through `slowly`, on a connection of its own, so that no other page waits for it.
    """

    def __init__(self, study: PrivateStudy, reading: Reading) -> None:
        self.study, self.reading, self.read_at = study, reading, time.time()
        self._session, self._slow_session = self._open(), self._open()
        self._slow_data: ReportData | None = None
        self._users, self._users_lock = 1, threading.Lock()  # the first is whoever made it
        with self._session.question() as session:
            advice.warn_of_surprises(session.database(), reading.settings)
            self.data = data = ReportData(session)
            self.places = data.select(queries.read("select/run_places"))
            self.causes_by_run = data.select(
                queries.read("select/causes_by_run"), {"operation": None}
            )
            self._curves = session.select("from _store.curves order by run_id, axis, x")
            self.leaderboard = standings.leaderboard_section(data, *reading[1:])
            self.api_sections = list(api_sections(data))
            self.method = closing_sections.method_section(data)
            self.headline, self.summary = summary.headline(data), summary.summary_section(data)
            # Asked for now, so that no page reads them outside a question.
            self.causes, self.classes = data.causes, data.classes

    @contextmanager
    def question(self) -> Iterator[Session]:
        """The session, for a query that is soon answered."""
        with self._session.question() as session:
            yield session

    def select(self, query: str, **params: Any) -> list[Row]:
        """The rows of a query in `queries/select/`."""
        with self.question() as session:
            return session.database().records(queries.read(f"select/{query}"), params)

    def slowly(self, ask: Callable[[ReportData], T]) -> T:
        with self._slow_session.question() as session:
            self._slow_data = self._slow_data or ReportData(session)
            return ask(self._slow_data)

    def slow_rows(self, name: str) -> list[Any]:
        """A list of `ReportData` that is slow to make. Once it is made, this waits for nothing."""
        known = vars(self._slow_data) if self._slow_data else {}
        rows: list[Any] = known[name] if name in known else self.slowly(lambda d: getattr(d, name))
        return rows

    def curve_of(self, run_id: int) -> list[Row]:
        return list(self._curves.filter(pc.field("run_id") == run_id).to_pylist())

    def hold(self) -> None:
        with self._users_lock:
            self._users += 1

    def release(self) -> None:
        with self._users_lock:
            self._users -= 1
            if self._users:
                return
        self._session.close()
        self._slow_session.close()
        self.study.folder.close()

    def _open(self) -> Session:
        session = Session([self.study.path], self.reading.settings.for_reading())
        session.ingest_failures, session.warnings = self.study.failures, list(self.study.warnings)
        return session
