"""Which faults did the runs find? The views, with the frames and reproducers that SQL lacks."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.config.fault_rules import FaultRules
from restmeter.errors import RestmeterError
from restmeter.faults.buckets import Bucketer
from restmeter.faults.reproducers import curl_line
from restmeter.faults.signatures.pages import read_frame
from restmeter.formats.bodies import decode_body
from restmeter.ingest.labelling import Labelling, restgym_text
from restmeter.metrics.session import Session
from restmeter.openapi.security import declared_secrets
from restmeter.proxy_addons.redaction.shared_text import without_secrets
from restmeter.proxy_addons.redaction.text import MASK

_THRESHOLDS = {tenths / 10 for tenths in range(1, 11)}
_SENSITIVITY = pa.schema(
    dict.fromkeys(("api", "tool", "run"), pa.string())
    | {"similarity_threshold": pa.float64(), "unique_faults": pa.int64(), "in_use": pa.bool_()}
)


def list_faults(session: Session, by: str = "signature", sensitivity: bool = False) -> pa.Table:
    """One row per API and signature, per run and bucket, or per run and threshold."""
    if by not in ("signature", "bucket"):
        raise RestmeterError(f"by is {by!r}. Use signature or bucket.")
    if sensitivity:
        return pa.Table.from_pylist(list(_faults_by_threshold(session)), _SENSITIVITY)
    return _bucket_rows(session) if by == "bucket" else _signature_rows(session)


def _bucket_rows(session: Session) -> pa.Table:
    """The view `faults`, with a mask for each secret that its examples name."""
    rows = session.select("from main.faults")
    for name in ("request", "message"):
        texts = [text and without_secrets(text, MASK) for text in rows[name].to_pylist()]
        field = rows.field(name)
        rows = rows.set_column(rows.column_names.index(name), field, pa.array(texts, field.type))
    return rows


def _signature_rows(session: Session) -> pa.Table:
    """The view `fault_signatures`, with a frame and a curl line for each signature."""
    credentials = cache(lambda spec_id: _secrets_of_spec(session, spec_id))
    frames: dict[tuple[str, str], str] = {}
    lines: dict[tuple[str, str], str] = {}
    for row in session.select(queries.read("select/fault_examples")).to_pylist():
        key = row["api"], row["fault_signature"]
        if key not in lines:
            lines[key] = curl_line(
                row["method"] or b"GET",
                row["path"] or b"/",
                row["request_headers"],
                row["request_body"],
                decompressed=row["decompressed"],
                credentials=credentials(row["spec_id"]),
            ) + (" # the log holds only the start of this body" if row["is_cut"] else "")
        if key not in frames:
            body = decode_body(row["response_headers"], row["response_body"], row["decompressed"])
            if frame := read_frame(body.text):
                frames[key] = str(frame).encode(errors="replace").decode()
    rows = session.select("from main.fault_signatures")
    keys = list(zip(rows["api"].to_pylist(), rows["fault_signature"].to_pylist(), strict=True))
    for name, values in (("frame", frames), ("curl", lines)):
        rows = rows.append_column(name, pa.array(map(values.get, keys), pa.string()))
    return rows


def _secrets_of_spec(session: Session, spec_id: str | None) -> set[str]:
    found = session.select("select document from _store.specs where spec_id = ?", [spec_id])
    return set(declared_secrets(json.loads(found["document"][0].as_py()))) if len(found) else set()


def _faults_by_threshold(session: Session) -> Iterator[dict[str, Any]]:
    """How many buckets each run would have at each similarity threshold."""
    runs = "select *, _store.is_restgym() as restgym from _store.scope order by api, tool, run"
    for run in session.select(runs).to_pylist():
        own, manifest = (FaultRules.from_json(run[key]) for key in ("own_rules", "manifest_rules"))
        labelling = Labelling(run["api"], None, (), own, manifest)
        rules = labelling.restgym_rules if run["restgym"] else labelling.rules
        responses = session.select(
            queries.read("select/bucketed_responses"), {"run_id": run["run_id"]}
        )
        texts = []
        for headers, body in zip(*responses.to_pydict().values(), strict=True):
            text = decode_body(headers, body, run["decompressed"]).text
            texts.append(restgym_text(body, text, run["decompressed"]) if run["restgym"] else text)
        for threshold in sorted(_THRESHOLDS | {rules.threshold or 0.0}):
            bucketer = Bucketer(replace(rules, threshold=threshold))
            yield {key: run[key] for key in ("api", "tool", "run")} | {
                "similarity_threshold": threshold,
                "unique_faults": len(set(map(bucketer.add, texts))),
                "in_use": threshold == rules.threshold,
            }
