"""What `record --redact` does to rows and to the API's output."""

import json
import threading
from collections.abc import Callable
from pathlib import Path

from restmeter.anonymize.live_traces import TraceAppender, TraceSink
from restmeter.anonymize.rules_and_key import read_key, read_rules
from restmeter.anonymize.specifications import PathRedactor, enum_values
from restmeter.anonymize.traces import redact_frames, redact_types, with_stand_in_type
from restmeter.config.settings import Settings
from restmeter.faults.application import Application
from restmeter.faults.traces import Trace
from restmeter.ingest.api_folders import find_spec
from restmeter.ingest.server_logs.files import TRACE_FILE
from restmeter.openapi import load_specification
from restmeter.openapi.security import declared_secrets
from restmeter.proxy_addons.api_output import OutputSink
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.text import Scrubber

_MOST_REMEMBERED = 100_000  # secrets; a recording may run for weeks


class LiveRedaction:
    """Serves one recording. The secrets that its rows show are also kept out of its traces."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # rows and traces are redacted in different threads
        self._scrubber: Scrubber | None = None
        self._file: TraceAppender | None = None

    def make_redactor(self, api: str | None) -> Callable[[Row], Row]:
        """What each row passes through. Call it before `open_output`."""
        self._scrubber, redactor = _build_redactor(api)

        def redact(row: Row) -> Row:
            with self._lock:
                return redactor(row)

        return redact

    def open_output(self, log: Path) -> OutputSink:
        """What stands in for one of the run's logs. All of them share one file of traces."""
        self._file = self._file or TraceAppender(log.with_name(Path(TRACE_FILE).name))
        return TraceSink(self._file, self._redact_trace)

    def _redact_trace(self, trace: Trace) -> Trace:
        assert self._scrubber
        with self._lock:
            redacted = redact_types(redact_frames(trace, self._scrubber), self._scrubber)
        if trace.root.kind or not Application().innermost_frame(trace):
            return redacted
        return with_stand_in_type(redacted, trace)


def _build_redactor(api: str | None) -> tuple[Scrubber, Redactor]:
    """Build the redactor for a recording.

    It has the rules in `restmeter.toml`, and the specification that this names for the API.
    """
    settings = Settings({})
    api = api or settings.only_api
    api_settings = settings.for_api(api)
    path = api_settings.spec
    if not path and api and settings.apis_folder:
        path = find_spec(settings.apis_folder, api)
    spec = load_specification(path, settings.remotes.fetch) if path else None
    document = json.loads(spec.document) if spec else {}
    scrubber = Scrubber(
        read_rules(settings, declared_secrets(document)), read_key(), _MOST_REMEMBERED
    )
    scrubber.public.update(enum_values(document))
    return scrubber, Redactor(
        scrubber, PathRedactor(spec, list(api_settings.base_paths), scrubber) if spec else None
    )
