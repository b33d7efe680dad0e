"""The study at one moment, with what its pages share."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import pyarrow.compute as pc

from restmeter import queries
from restmeter.config.settings import Settings
from restmeter.metrics import advice
from restmeter.metrics.session import Session
from restmeter.report import closing_sections, standings, summary
from restmeter.report.apis import api_sections
from restmeter.report.parts import Row
from restmeter.report.report_data import ReportData, group_rows
from restmeter.web.private_study import PrivateStudy

T = TypeVar("T")


class StudyOptions(NamedTuple):
    """The options that decide what the pages say."""

    settings: Settings
    baselines: tuple[str, ...] = ()
    missing: str | None = None


class Snapshot:
    """Lives until a newer one has taken its place, and the last page that uses it is done.

    What is quick to work out is ready when it is made. What takes a look at every request goes
    through `slowly`, on a connection of its own, so that no other page waits for it.
    """

    def __init__(self, study: PrivateStudy, options: StudyOptions) -> None:
        self.study, self.options, self.read_at = study, options, time.time()
        self._session, self._slow_session = self._open(), self._open()
        self._slow_data: ReportData | None = None
        self._users, self._users_lock = 1, threading.Lock()  # the first is whoever made it
        with self._session.question() as session:
            # Again, since the session has none of the settings that label runs.
            advice.warn_of_surprises(session.database(), options.settings)
            self.data = data = ReportData(session)
            self.run_facts = data.run_facts
            self.causes_by_run = data.select(queries.read("select/causes_by_run"))
            self._curves = session.select("from _store.curves order by run_id, axis, x")
            self.leaderboard = standings.leaderboard_section(
                data, options.baselines, options.missing
            )
            self.api_sections = list(api_sections(data))
            self.method = closing_sections.method_section(data, options.missing)
            self.headline, self.summary = summary.headline(data), summary.summary_section(data)
            # Asked for now, so that no page reads them outside a question.
            self.causes, self.classes = data.causes, data.classes
            listed = data.select("select distinct api, file from _store.counted_code")
            self.files = {
                api: {r["file"] for r in own} - {None}
                for api, own in group_rows(listed, "api").items()
            }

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

    @cached_property
    def cause_examples(self) -> list[Row]:
        return self.slowly(lambda data: data.cause_examples)

    @cached_property
    def other_errors(self) -> list[Row]:
        return self.slowly(lambda data: data.other_errors)

    @cached_property
    def conformance(self) -> tuple[list[Row], list[str]]:
        """The findings of each run, and what could not be judged."""
        return self.slowly(lambda data: (data.conformance, data.conformance_gaps))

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
        session = Session([self.study.path], self.options.settings.for_reading())
        session.ingest_failures, session.warnings = self.study.failures, list(self.study.warnings)
        return session
