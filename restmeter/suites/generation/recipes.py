"""Finds, for a recorded call, the earlier calls that a fresh server needs before it."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace

from restmeter.protos.method_names import MethodName
from restmeter.suites.model import Steps
from restmeter.suites.scenarios.linked_run import MAX_ROLES, MAX_STEPS, LinkedRun
from restmeter.suites.scenarios.naming import collection_of, stems

_CART = stems("cart basket bag")
_CHECKOUT = stems("checkout order purchase pay payment") | _CART


class RecipeFinder:
    """Knows which of one run's writes acted on which thing."""

    def __init__(self, run: LinkedRun) -> None:
        self._run = run
        self._writes: dict[int, list[int]] = defaultdict(list)  # by the call that made the thing
        self._to_cart: dict[str | None, list[int]] = defaultdict(list)  # by user
        for at, (call, visit) in enumerate(run.calls):
            if call.passed and call.step.is_write:
                made = [link.producer for link in run.inputs.get(at, ()) if link.created]
                if made:
                    self._writes[max(made)].append(at)
                if call.step.verb != "DELETE" and stems(call.step.operation) & _CART:
                    self._to_cart[visit.user].append(at)

    def recipe(self, at: int) -> Steps | None:
        """A call after all that it takes values from, and what was done to those things before it.

        If that is too much for one test, the call may be refused. None if even its needs are.
        """
        run = self._run
        needed = run.ancestry([at], run.inputs)
        if not run.fits(needed):
            return None
        if run.fits(whole := self._with_history(needed)):
            return run.steps(whole)
        *setup, last = run.steps(needed)
        return (*setup, replace(last, may_be_refused=last.verb != "GET"))

    def refusal(self, at: int) -> Steps | None:
        """A call that was refused, as a test that expects so. None unless all of its past fits."""
        run = self._run
        needed = run.ancestry([at], run.inputs)
        if not run.fits(needed) or not run.fits(whole := self._with_history(needed)):
            return None
        named = {each.user for n in whole for each in run.mentions.get(n, ())}
        if len((named | run.roles(whole).keys()) - run.people.admins) > MAX_ROLES:
            return None  # two users would share an account, and so their rights
        *setup, last = run.steps(whole)
        return (*setup, replace(last, expect="4XX"))

    def _with_history(self, needed: list[int]) -> list[int]:
        history = self._history(needed) + [n for each in needed for n in self._cart_before(each)]
        return self._run.ancestry([*needed, *history], self._run.inputs)

    def _history(self, needed: list[int]) -> list[int]:
        """The earlier writes to the needed things. Of those that add something, one of a kind."""
        calls, found = self._run.calls, []
        operations = {calls[at][0].step.operation for at in needed}
        for thing in reversed(needed):
            writes = self._writes.get(thing, [])
            end = bisect_left(writes, needed[-1])
            for at in reversed(writes[max(0, end - 10 * MAX_STEPS) : end]):
                call = calls[at][0]
                adds = (
                    call.status == 201 or at in self._writes or _adds_to_list(call.step.operation)
                )
                if not (adds and call.step.operation in operations):
                    found.append(at)
                    operations.add(call.step.operation)
        return found

    def _cart_before(self, at: int) -> list[int]:
        """A checkout acts on what its user last put into a cart, though no value shows that."""
        call, visit = self._run.calls[at]
        if call.step.verb == "GET" or not collection_of(call.step.operation).things & _CHECKOUT:
            return []
        filled = self._to_cart[visit.user]
        last = filled[: bisect_left(filled, at)][-1:]
        return [n for n in last if self._run.calls[n][0].step.operation != call.step.operation]


def _adds_to_list(operation: str) -> bool:
    if isinstance(operation, MethodName):
        return operation.creates
    return operation.startswith("POST ") and operation.rstrip("/").endswith("s")
