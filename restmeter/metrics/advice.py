"""Tells the user when the numbers are about to mean something other than they expect."""

import logging
from difflib import get_close_matches
from typing import Any

from restmeter import queries
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError, warn
from restmeter.openapi import Specification, suggest_base_path
from restmeter.openapi.suggestions import suggest_slashes
from restmeter.proxy_addons.coverage.code_filter import matches
from restmeter.store.database import Database

_MOST_NOTES = 10


def check_selection(database: Database, settings: Settings) -> None:
    """Refuse a filter that selects nothing, and a cut by time of a log without times."""
    if not (settings.apis or settings.tools or settings.until_s):
        return
    runs = database.records("select api, tool, source, origin, requests from _store.scope")
    for column, wanted in (("api", settings.apis), ("tool", settings.tools)):
        if missing := [name for name in wanted if name not in {run[column] for run in runs}]:
            asked = [f"--api {a}" for a in settings.apis] + [f"--tool {t}" for t in settings.tools]
            raise RestmeterError(
                f"{' '.join(asked)} selects no run of the {column} {missing[0]!r}. "
                "Leave the filters out to see the names."
            )
    for run in runs:
        if settings.until_s and run["origin"] is None and run["requests"]:
            raise RestmeterError(f"{run['source']} has no times. Cut it with --max-requests.")


def warn_of_surprises(database: Database, settings: Settings) -> None:
    """Warn of damaged files, missing specifications, late requests and unmatched ones."""
    notes = database.records(
        "select message from _store.notes semi join _store.scope using (run_id)"
    )
    for note in notes[:_MOST_NOTES]:
        warn("%s", note["message"])
    if len(notes) > _MOST_NOTES:
        warn("and %d more like these.", len(notes) - _MOST_NOTES)

    runs = database.records(
        "select api, spec_id, routes_id, application_code, last_request_at - origin as span_s, "
        "_store.is_filtered(code_include_regex, code_exclude_regex) as is_filtered "
        "from _store.scope"
    )
    if bare := sorted({run["api"] for run in runs if run["spec_id"] is None}):
        effect = "its operations are inferred, and those never called are unknown"
        if not any(run["routes_id"] for run in runs if run["spec_id"] is None):
            effect = "requests are not matched to operations"
        warn(
            "no specification for %s, so %s. Give --spec FILE or --apis DIR.",
            *(", ".join(bare), effect),
        )
    if any(run["application_code"] for run in runs):
        for found in database.records(queries.read("select/unused_application_code")):
            warn("%s: %s", found["api"], found["message"])
    if any(run["is_filtered"] for run in runs):
        for found in database.records(queries.read("select/code_filters")):
            _explain_code_filter(**found)
    apis = {run["api"] for run in runs}
    unused = set(settings.named_apis) - apis
    for api in sorted(apis.difference(settings.named_apis)):
        if unused and (api == "unknown" or get_close_matches(api, unused, cutoff=0.7)):
            warn(
                "%s has no [api.%s], so none of its API tables applies to those runs. "
                "Correct the table's name, or name the run with --name API/TOOL/RUN.",
                *(settings.file, api),
            )
    if settings.for_api(None).spec and len(apis) > 1:
        warn(
            "one specification is used for %s. If they differ, use --apis DIR, or select one "
            "with --api.",
            ", ".join(sorted(apis)),
        )
    if settings.budget_s and not settings.until_s:  # noqa: SIM102
        if any((run["span_s"] or 0) > settings.budget_s for run in runs):
            warn(
                "some requests came after the budget. The areas leave them out, but the totals "
                "do not, except in compare and league. To cut both, use --until %gs.",
                settings.budget_s,
            )
    for api in database.records(queries.read("select/unmatched_hint")):
        paths = database.records(
            "select method, path, sum(requests)::bigint as requests from main.unmatched_requests "
            "where api = ? group by all order by requests desc, path, method limit 200",
            [api["api"]],
        )
        _warn_unmatched(api, paths)
    for api in database.records(queries.read("select/case_hint")):
        _warn_of_letter_case(api["api"], api["requests"], **api["example"])


def filtered_code(database: Database) -> list[str]:
    """A sentence for each API whose code coverage leaves files out."""
    found = database.records(queries.read("select/code_filters"))
    return [_files_counted(r["api"], r["counted"], r["files"]) for r in found if r["files"]]


def _files_counted(api: str, counted: int, files: list[str]) -> str:
    return f"{api}: code coverage counts {counted} of {len(files)} source files."


def _explain_code_filter(api: str, globs: list[str], files: list[str], counted: int) -> None:
    if not files:
        warn(
            "the coverage of %s has only totals, so no file can be left out of it. If its study is "
            "of an earlier version, ingest the runs into a new one.",
            api,
        )
        return
    logging.getLogger("restmeter").info("%s", _files_counted(api, counted, files))
    for glob in sorted(globs):
        if not any(matches([glob], file) for file in files):
            warn("%s matches no source file of %s. They are named like %s.", glob, api, files[0])


def _warn_of_letter_case(
    api: str, requests: int, request: str, matched: str | None, any_case: str
) -> None:
    warn(
        "%s to %s would match otherwise in another letter case: %r counts for %s, and not for %s. "
        "If the API ignores case, try: --ignore-case",
        "1 request" if requests == 1 else f"{requests:,} requests",
        *(api, request[:200], matched or "no operation", any_case),
    )


def _warn_unmatched(api: dict[str, Any], paths: list[dict[str, Any]]) -> None:
    spec = Specification.from_document(api["document"], api["source"])
    sent = [
        ((p["method"] or "").encode(), (p["path"] or "").encode(), p["requests"]) for p in paths
    ]
    hint = "List them with: restmeter operations SOURCE --unmatched"
    if base := suggest_base_path(spec, sent, ignore_case=api["ignore_case"]):
        hint = f"They start with {base}, which it does not declare. Try: --base-path {base}"
    elif operation := suggest_slashes(spec, sent):
        hint = (
            f"If {{{operation.route.holes[-1].name}}} of {operation.name} holds slashes, declare "
            f"it with `x-multi-segment: true`. {hint}"
        )
    warn(
        "%s of the %s requests to %s match no operation of %s. %s",
        *(f"{api['unmatched']:,}", f"{api['requests']:,}", api["api"], api["source"], hint),
    )
