"""Validates a value, and boils the validator's errors down to the certain and telling ones."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import jsonschema_rs
from jsonschema_rs import ValidationError

from restmeter.conformance import wording
from restmeter.conformance.dialects import TAGS, Translation
from restmeter.conformance.fields import follow, property_step
from restmeter.conformance.hidden_values import holds_hidden, is_hidden, may_be_made_up
from restmeter.conformance.keywords import Doubt

_MOST_ERRORS = 5000  # of one value
_FORMATS = {"email": lambda text: "@" in text}  # beyond that, validators disagree
# A value fails these by fitting some schema, or by what all its parts are together.
_BY_FITTING = {"not", "contains", "unevaluatedProperties", "unevaluatedItems"}
_BY_ALL_PARTS = {"enum", "const", "uniqueItems", "propertyNames", *_BY_FITTING}
_EXTRA_NAMES = ("additionalProperties", "unevaluatedProperties")
_GAVE_UP = ("BacktrackLimitExceeded", "RegexEngineFailure")


class Violation(NamedTuple):
    """What is wrong with one field."""

    field: str  # such as `.tags[].name`; empty for the whole value
    message: str


class _Failure(NamedTuple):
    """A problem, with what it takes to choose among alternatives."""

    violation: Violation
    keyword: str
    depth: int  # of the failing value
    types: Sequence[str] = ()  # those that it should have had, if that is the problem


class Validator:
    """Judges values by one schema. A schema that cannot be compiled accepts them all."""

    def __init__(self, translation: Translation, doubt: Doubt) -> None:
        self._schema, self._is_exact = translation.schema, translation.is_exact
        try:
            self._compiled = jsonschema_rs.Draft202012Validator(
                self._schema, formats=_FORMATS, validate_formats=True, offline=True
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            doubt("a schema cannot be read")
            self._compiled = jsonschema_rs.Draft202012Validator(True)

    def violations(self, value: Any, name: str = "") -> list[Violation]:
        """One problem for each field that is surely wrong. `name` is a parameter's."""
        try:
            if self._compiled.is_valid(value):
                return []
            errors = islice(self._compiled.iter_errors(value), _MOST_ERRORS)
            failures = self._failures(errors, value, name)
        except (ValueError, RecursionError):  # half a surrogate pair, or nested too deeply
            return []
        first: dict[str, Violation] = {}
        for failure in sorted(failures, key=lambda each: each.keyword != "type"):
            first.setdefault(failure.violation.field, failure.violation)
        return list(first.values())

    def _failures(self, errors: Iterable[ValidationError], whole: Any, name: str) -> list[_Failure]:
        """A keyword that many elements of a list fail in the same way is explained once."""
        failures: list[_Failure] = []
        explained = set()
        for error in errors:
            way = tuple(error.evaluation_path)
            if way not in explained and not self._is_doubtful(error, whole, name):
                failures += self._explain(error, whole, name)
                if error.kind.name not in ("required", "anyOf", "oneOf"):
                    explained.add(way)
        return failures

    def _is_doubtful(self, error: ValidationError, whole: Any, name: str) -> bool:
        """Whether the error may come from what the log hides, or from what the schema lost."""
        keyword, value = error.kind.name, error.instance
        if is_hidden(value) or any(map(is_hidden, error.instance_path)):
            return True
        if type(error.kind).__name__.endswith(_GAVE_UP):
            return True
        if {"then", "else"} & {*error.evaluation_path} and (
            not self._is_exact or holds_hidden(whole)
        ):
            return True
        fits_several = keyword == "oneOf" and not all(error.kind.as_dict()["context"])
        if (fits_several or keyword in _BY_FITTING) and (value is None or not self._is_exact):
            return True
        if (fits_several or keyword in _BY_ALL_PARTS) and holds_hidden(value):
            return True
        if keyword == "type":
            return False
        if keyword not in ("anyOf", "oneOf") or fits_several:
            if isinstance(value, dict):
                return any(map(is_hidden, value))
            return may_be_made_up(value, [name, *error.instance_path])
        return False

    def _explain(self, error: ValidationError, whole: Any, name: str) -> list[_Failure]:
        keyword, facts, way = error.kind.name, error.kind.as_dict(), error.evaluation_path
        if keyword == "propertyNames":
            way = way[: len(way) - way[::-1].index(keyword)]
        try:
            field, node = follow(self._schema, way if keyword == "falseSchema" else way[:-1])
        except (LookupError, StopIteration, TypeError):  # a name that the way does not spell out
            return []
        depth, message = len(error.instance_path), wording.describe(error)
        if keyword in ("anyOf", "oneOf") and all(facts["context"]):
            branches = [self._failures(errors, whole, name) for errors in facts["context"]]
            return _telling(branches, node.get(TAGS), error.instance, field, depth)
        if keyword == "oneOf":
            message = wording.FITS_SEVERAL
        elif keyword == "required":
            field += property_step(facts["property"])
        elif keyword in _EXTRA_NAMES:
            field, message = field + ".*", wording.not_allowed(facts["unexpected"])
        elif keyword == "falseSchema" and way[-1] in _EXTRA_NAMES:
            message = wording.not_allowed(())
        return [_Failure(Violation(field, message), keyword, depth, facts.get("types", ()))]


def _telling(
    branches: list[list[_Failure]], tags: Any, value: Any, field: str, depth: int
) -> list[_Failure]:
    """The failures of the alternative that a value was meant to fit, if it shows which."""
    if not all(branches):  # one of them fails only in what is doubtful
        return []
    tag = value.get(tags[0]) if tags and isinstance(value, dict) else None
    if isinstance(tag, str) and (at := tags[1].get(tag, len(branches))) < len(branches):
        return branches[at]

    def wanted_types(branch: list[_Failure]) -> list[str]:
        return [name for each in branch if each.depth == depth for name in each.types]

    def distance(branch: list[_Failure]) -> tuple[bool, int]:
        """A wrong constant is a tag that names another branch. What is missing weighs next."""
        own = [each.keyword for each in branch if each.depth <= depth + 1]
        return "const" in own or "enum" in own, own.count("required")

    if not (near := [branch for branch in branches if not wanted_types(branch)]):
        types = [name for branch in branches for name in wanted_types(branch)]
        return [_Failure(Violation(field, wording.wrong_type(value, types)), "type", depth, types)]
    least = min(map(distance, near))
    near = [branch for branch in near if distance(branch) == least]
    others = [{each.violation for each in branch} for branch in near[1:]]
    shared = [each for each in near[0] if all(each.violation in other for other in others)]
    return shared or [_Failure(Violation(field, wording.FITS_NONE), "anyOf", depth)]
