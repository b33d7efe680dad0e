"""`traces.jsonl`: a log's errors as types and frames alone, for runs that must hold no secret.

The first line has the `format`. Each other has a `trace`, as `Trace.to_json` writes it, and the
`time` at which it arrived. A file that is already joined adds `seq`, `joined_by` and `is_reason`,
and its first line lists the failures that were `silent`, and may say that the log `was_damaged`.
"""

import json
import math
from array import array
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.faults.traces import Trace
from restmeter.formats.files import open_text
from restmeter.ingest.facts import Note
from restmeter.ingest.server_logs.logged import LoggedErrors
from restmeter.proxy_addons.folder import RecordingError, parse_versioned

FORMAT = 1


def first_line(**fields: Any) -> str:
    return json.dumps({"format": FORMAT, **fields}) + "\n"


def error_line(trace_json: str, **fields: Any) -> str:
    """The line of one error."""
    return json.dumps({**fields, "trace": json.loads(trace_json)}) + "\n"


def read_trace_file(path: Path, notes: list[Note]) -> LoggedErrors | None:
    """The errors of such a file, up to its first damaged line."""
    errors = LoggedErrors(path, arrivals=(arrivals := array("d")))
    try:
        with open_text(path) as file:
            header = parse_versioned(path, file.readline(), FORMAT, "Restore it, or delete it.")
            if "silent" in header:
                errors.known_silent = set(map(int, header["silent"]))
            if header.get("was_damaged"):
                notes.append(Note("damaged-server-log", f"{path} was made from a damaged log."))
            for number, line in enumerate(file, 2):
                if line.strip():
                    fields = json.loads(line)
                    trace, time = _checked(fields["trace"]), float(fields.get("time") or math.nan)
                    if "joined_by" in fields:
                        seq = fields["seq"] and int(fields["seq"])
                        errors.known_joins[len(errors)] = seq, str(fields["joined_by"])
                        if not fields.get("is_reason"):
                            errors.non_reasons.add(len(errors))
                    errors.add(trace, number, None, [])
                    arrivals.append(time)
    except (RecordingError, RestmeterError, OSError) as error:
        notes.append(Note("damaged-server-log", str(error)))
        return None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        errors.is_cut = True
    return errors


def _checked(links: Any) -> Trace:
    trace = Trace.from_json(json.dumps(links))
    frames = [frame for link in trace.links for frame in link.frames]
    texts = [trace.root.kind, *(k.kind for k in trace.links), *(t for f in frames for t in f[:3])]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError
    return trace
