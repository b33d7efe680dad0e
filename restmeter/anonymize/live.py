"""The settings that a recorder redacts by, and what `record --redact` does to the API's output."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from restmeter.anonymize.live_traces import TraceAppender, TraceSink
from restmeter.anonymize.path_templates import describe_paths
from restmeter.anonymize.rules_and_key import read_rules
from restmeter.anonymize.specifications import enum_values
from restmeter.anonymize.traces import redact_frames, redact_types, with_stand_in_type
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError
from restmeter.faults.application import Application
from restmeter.faults.traces import Trace
from restmeter.ingest.api_folders import find_specs
from restmeter.ingest.server_logs.files import TRACE_FILE
from restmeter.openapi import load_specification
from restmeter.openapi.security import declared_secrets
from restmeter.proxy_addons.api_output import OutputSink
from restmeter.proxy_addons.folder import RecordingError
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.recording import RecordingRedactor


def redaction_settings(api: str | None, settings: Settings | None = None) -> dict[str, Any]:
    """What `RecordingRedactor` is built from, in a form that JSON can hold, and without the key.

    These are the rules in `restmeter.toml`, and what the API's specification says about secrets.
    """
    settings = settings or Settings({})
    table = settings.command_table("anonymize")
    made: dict[str, Any] = {key: list(table.get(key, ())) for key in ("names", "patterns", "keep")}
    api = api or settings.only_api
    api_settings = settings.for_api(api)
    paths = api_settings.spec
    if not paths and api and settings.apis_folder:
        paths = find_specs(settings.apis_folder, api)
    if paths:
        spec = load_specification(paths, settings.remotes.fetch)
        document = json.loads(spec.document)
        made["names"] += sorted(set(declared_secrets(document)))
        made["public"] = sorted(set(enum_values(document, read_rules(settings, made["names"]))))
        made["paths"] = describe_paths(spec, api_settings.base_paths)
    return made


class LiveRedaction:
    """Serves one recording. The secrets that its rows show are also kept out of its traces."""

    def __init__(self) -> None:
        self._redactor: RecordingRedactor | None = None
        self._file: TraceAppender | None = None

    def make_redactor(self, api: str | None) -> Callable[[Row], Row]:
        """What each row passes through. Call it before `open_output`."""
        try:
            self._redactor = RecordingRedactor(redaction_settings(api))
        except RecordingError as error:
            raise RestmeterError(str(error)) from error
        return self._redactor

    def open_output(self, log: Path) -> OutputSink:
        """What stands in for one of the run's logs. All of them share one file of traces."""
        self._file = self._file or TraceAppender(log.with_name(Path(TRACE_FILE).name))
        return TraceSink(self._file, self._redact_trace)

    def _redact_trace(self, trace: Trace) -> Trace:
        assert self._redactor
        scrubber = self._redactor.scrubber
        with self._redactor.lock:
            redacted = redact_types(redact_frames(trace, scrubber), scrubber)
        if trace.root.kind or not Application().innermost_frame(trace):
            return redacted
        return with_stand_in_type(redacted, trace)
