"""Fault causes: the root exception and the application's innermost frame, or else an estimate."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from restmeter.faults.application import Application
from restmeter.faults.ids import digest, storable
from restmeter.faults.libraries import posix_path
from restmeter.faults.signatures.masking import without_echoes, without_varying
from restmeter.faults.signatures.rules import Rule, first_fitting_rule
from restmeter.faults.signatures.signing import Symptom, message_id, split_part
from restmeter.faults.traces import Frame, Trace
from restmeter.faults.traces.model import FAST_THROWN, short_type_name

# Types that stand for any error, so that the message says more.
_VAGUE_TYPE = re.compile(
    r"[^A-Z].*|(?:(?:Nested)?Servlet|Runtime|Internal|(?:Internal)?Server(?:Error)?|Http|HTTP|Api"
    r"|API|App|Application|Service|Unexpected|Unknown|Generic)?(?:Error|Exception)"
)
# Projects have one such file in each of several folders. Other files go by their name alone, so
# that a cause keeps its id wherever the application is installed.
_REPEATED_FILE = re.compile(
    r"(?:__init__|index|views?|viewsets|models?|routes?|router|handlers?|controllers?|services?"
    r"|serializers|schemas?|utils?|helpers?|crud|repository|resources?|endpoints|forms|tasks)\.\w+"
)
_OPENING_WORDS = 5  # the type, and the first of the message
_NUMBERED_NAME = re.compile(r"(?<=\$)\d+|(?<=\.func)[\d.]+|(?<=__)[\d_]+|(?<=DisplayClass)[\d_]+")


class Cause(NamedTuple):
    """Why a request failed, as an id and in words."""

    id: str | None  # None if a rule ignores it
    description: str
    exception: str | None = None
    frame: str | None = None
    site: str | None = None  # an id that leaves out the line, and so outlasts edits above it


class Verdict(NamedTuple):
    """The cause of one 5XX, and what it was told from."""

    cause: Cause
    evidence: str  # server-log, response-trace, response-message or status
    is_traced: bool  # whether the cause comes from a trace, even if the join to it is unsure
    # A verdict that is not traced takes the cause of a traced one with the same clue. Best first.
    clues: tuple[str, ...]


class FailureEvidence(NamedTuple):
    """All that is known of one 5XX."""

    symptom: Symptom
    operation: str | None  # the one matched
    in_body: Trace | None
    in_log: Trace | None = None
    is_sure: bool = False  # of `in_log`, also if that says that nothing was logged
    logged_message_id: str | None = None


class CauseFinder:
    """Gives causes to the 5XX responses and the logged errors of one run.

    It asks for the application's code at the first trace, since many runs have none.
    """

    def __init__(self, application: Callable[[], Application], rules: list[Rule]) -> None:
        self._application, self._rules = cache(application), rules
        self.traced_cause = cache(self._traced_cause)

    def judge(self, failure: FailureEvidence) -> Verdict:
        """The cause from the best evidence, under the first rule that fits."""
        symptom = failure.symptom
        logged, shown = (t and self.traced_cause(t) for t in (failure.in_log, failure.in_body))
        evidence = "response-message" if symptom.kind or symptom.message_id else "status"
        traced = logged
        if logged and failure.is_sure:
            evidence = "server-log"
        elif shown:
            traced, evidence = shown, "response-trace"
        cause = traced or _estimated_cause(failure)
        clues = _clues(failure, traced, is_bare=evidence == "status")
        ids, descriptions = {cause.id, *symptom.ids}, [cause.description, *symptom.descriptions]
        rule = first_fitting_rule(self._rules, ids, descriptions, failure.operation)
        if part := split_part(rule, symptom):
            described = storable(f"{cause.description} [{part}]")
            site = cause.site and digest(cause.site, part)
            cause = cause._replace(
                id=digest(cause.id or "", part), description=described, site=site
            )
        elif "split" not in rule and rule:
            cause, clues = _merged_or_ignored(cause, rule), clues if traced else ()
        return Verdict(cause, evidence, bool(traced), clues)

    def logged_cause(self, trace: Trace) -> Cause:
        """The cause of a logged error taken alone, under the rules that name no operation."""
        kind = short_type_name(trace.root.kind)
        cause = self.traced_cause(trace) or _cause_by_type(kind)
        rule = first_fitting_rule(self._rules, {cause.id}, [cause.description], None)
        return _merged_or_ignored(cause, rule) if rule and "split" not in rule else cause

    def _traced_cause(self, trace: Trace) -> Cause | None:
        """None if the trace does not show where the root was thrown."""
        root = trace.root
        if not root.frames and re.fullmatch(FAST_THROWN, root.kind):
            return None
        kind = short_type_name(root.kind)
        frame = self._application().innermost_frame(trace)
        if frame is None:
            return _cause_by_type(kind) if kind else None
        # A serialised exception may name no type. Its message then stands in.
        name = kind or message_id(without_varying_messages(trace).root.message) or ""
        function, file = _place(frame)
        return Cause(
            digest("cause", name, function, file, str(frame.line)),
            storable(f"{kind or 'An exception'} at {_in_brief(frame)}"),
            storable(kind) or None,
            storable(str(frame)),
            digest(name, _lasting_name(frame), file.rpartition("/")[2]),
        )


def without_varying_messages(trace: Trace) -> Trace:
    """The trace without the messages, which vary and which its cause does not depend on."""
    if trace.root.kind:
        return trace.with_messages()
    masked = without_varying(without_echoes(trace.root.message, ()))
    return trace.with_messages([*[""] * (len(trace.links) - 1), masked])


def _cause_by_type(kind: str) -> Cause:
    kind = storable(kind) or "An exception"
    return Cause(digest("cause", kind), kind, kind)


def _estimated_cause(failure: FailureEvidence) -> Cause:
    symptom = failure.symptom
    if kind := _frameless_type(failure) or named_type(symptom):
        return _cause_by_type(kind)
    return Cause(digest("cause", symptom.signature), symptom.description, symptom.kind or None)


def named_type(symptom: Symptom) -> str:
    """The exception type that a response names, unless it is one that any error may have."""
    return "" if _VAGUE_TYPE.fullmatch(symptom.kind) else symptom.kind


def _frameless_type(failure: FailureEvidence) -> str:
    trace = failure.in_log or failure.in_body
    return short_type_name(trace.root.kind) if trace else ""


def _clues(failure: FailureEvidence, traced: Cause | None, *, is_bare: bool) -> tuple[str, ...]:
    """What other responses to the same error would have in common with this one."""
    symptom, root = failure.symptom, _frameless_type(failure)
    if is_bare and failure.is_sure and not root:
        return ()  # the log shows that this one is not like those that left a trace
    clues = [f"root {root} {symptom.operation}"] if root else []
    if traced or not root:
        clues += [f"{symptom.signature} {symptom.operation}", symptom.signature]
        messages = dict.fromkeys((symptom.message_id, failure.logged_message_id))
        clues += [f"message {message}" for message in messages if message]
    if kind := named_type(symptom):
        # An echo that was not masked mostly comes late in a message.
        if symptom.message_id and len(words := symptom.description.split()) > _OPENING_WORDS:
            clues.append(" ".join(["opening", *words[:_OPENING_WORDS]]))
        if not (traced and traced.frame):
            clues.append(f"type {kind}")
    return tuple(map(storable, clues))


def _merged_or_ignored(cause: Cause, rule: Rule) -> Cause:
    if "merge" in rule:
        return Cause(digest("cause", "merged", rule["merge"]), rule["merge"])
    return cause._replace(id=None)


def _place(frame: Frame) -> tuple[str, str]:
    """The function and the file, as far as they are the same in every run."""
    *folders, name = posix_path(frame.file).split("/")
    if frame.language in ("java", ".net"):
        return frame.function, ""
    file = "/".join([*folders[-1:], name]) if _REPEATED_FILE.fullmatch(name) else name
    # Node names a function by how it was called, and Gin leaves out Go's packages.
    return "" if frame.language in ("node", "go") else frame.function, file


def _lasting_name(frame: Frame) -> str:
    """The function, without the numbers that compilers give to closures."""
    name = _NUMBERED_NAME.sub("", frame.function)
    return {"node": "", "go": name.rpartition(".")[2]}.get(frame.language, name)


def _in_brief(frame: Frame) -> str:
    function = frame.function.rpartition("/")[2]
    if frame.language in ("java", ".net"):
        function = ".".join(function.split(".")[-2:])
    file = _place(frame)[1] or posix_path(frame.file).rpartition("/")[2]
    return str(frame._replace(function=function, file=file))
