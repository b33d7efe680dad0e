"""One way in which an operation got worse, and the failed check that reports it."""

from typing import NamedTuple

from restmeter import queries
from restmeter.faults.ids import digest, storable
from restmeter.gate.behaviour import Example, without_parameter_names
from restmeter.gate.model import Check
from restmeter.metrics.causes import reproducer
from restmeter.metrics.secrets import secret_names_by_spec
from restmeter.metrics.session import Session


class Change(NamedTuple):
    """All but `message` and `example` identify it, and so hold nothing that varies by run."""

    title: str
    operation: str
    subject: str  # such as a field, or a kind of caller
    message: str
    example: Example | None = None
    outcome: str = ""  # what the subject became, where accepting one change must not accept others


class Outcome(NamedTuple):
    """What one check of an API's behaviour found."""

    changes: list[Change]
    message: str  # to show if there is no change
    is_blind: bool = False  # the runs lack what the baseline was measured with, which fails


class Reporter:
    """Makes the checks of one API, with a curl line for each example."""

    def __init__(self, session: Session, api: str) -> None:
        self._session, self._api, self._secret_names = session, api, secret_names_by_spec(session)

    def checks(self, kind: str, title: str, outcome: Outcome) -> list[Check]:
        """A failed check for each change, or else one called `title`."""
        checks = [self._failure(change, kind) for change in outcome.changes]
        if outcome.is_blind or not checks:
            checks.append(Check(self._api, title, not outcome.is_blind, outcome.message, kind=kind))
        return checks

    def _failure(self, change: Change, kind: str) -> Check:
        curl = None
        if change.example:
            params = dict(zip(("run_id", "seq"), change.example, strict=True))
            for row in self._session.database().records(
                queries.read("select/gate_request"), params
            ):
                curl = reproducer(row, self._secret_names(row["spec_id"]))
        name = digest(
            self._api,
            change.title,
            without_parameter_names(change.operation),
            change.subject,
            change.outcome,
        )
        message = storable(change.message)
        return Check(self._api, change.title, False, message, None, curl, name, kind)
