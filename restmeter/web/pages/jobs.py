"""The jobs of `restmeter.toml`: their list, one job with its history, and one execution."""

from datetime import datetime
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.gate.model import NOT_JUDGED
from restmeter.ingest.server_logs.margins import COLOURS
from restmeter.report.parts import Row, Section, table_parts
from restmeter.web.jobs import Execution, Job
from restmeter.web.visit import Download, NotFound, Page, Visit, one_section

_OUTPUT_SHOWN = 100_000  # bytes, from the end


def all_jobs(visit: Visit) -> Page:
    jobs = visit.services.jobs
    rows = []
    for job in jobs.jobs.values():
        latest = next(filter(_has_run, jobs.history(job.name)), None)
        row: Row = _execution_row(visit, latest) if latest else {"links": {}}
        row["links"] |= {"job": visit.links.to("/job", name=job.name), "description": None}
        due = jobs.next_due(job.name)
        rows.append(
            dict.fromkeys(("started", "state", "gate"))
            | row
            | {"job": job.name, "description": job.description, "next_start": due and _shown(due)}
        )
    tables = table_parts("Jobs", rows, "job description state gate started next_start")
    return Page("Jobs", one_section(tables), template="jobs.html", values={"has_jobs": bool(rows)})


def one_job(visit: Visit) -> Page:
    jobs, job = visit.services.jobs, _job(visit)
    history = jobs.history(job.name)
    try:
        choices, problem = jobs.choices(job.name), ""
    except RestmeterError as error:
        choices, problem = {}, str(error)
    due = jobs.next_due(job.name)
    values = {
        "job": job,
        "choices": choices,
        "problem": problem,
        "due": due and _shown(due),
        "running": next((each for each in history if _is_running(each)), None),
        "has_history": bool(history),
    }
    rows = [_execution_row(visit, execution) for execution in history]
    tables = table_parts("History", rows, "started state gate summary trigger seconds chosen")
    return Page(job.name, one_section(tables), template="job.html", values=values)


def one_execution(visit: Visit) -> Page:
    execution = _execution(visit)
    tests = sorted(execution.tests(), key=lambda row: row["result"] in ("passed", "fixed"))
    checks = [
        row | {"passed": None} if row["message"] == NOT_JUDGED else row
        for row in sorted(execution.checks(), key=lambda row: row["passed"])
    ]
    failures = {
        row.get("error") or row.get("message"): row for row in (*tests, *checks) if row["curl"]
    }
    run_facts = visit.latest.run_facts if visit.latest and execution.run_folder else []
    row = _execution_row(visit, execution)
    values = {
        "execution": execution,
        "row": row,
        "is_running": _is_running(execution),
        "output": COLOURS.sub("", execution.output(_OUTPUT_SHOWN)),
        "failures": list(failures.items()),
        "run": next((p for p in run_facts if _is_same(p["source"], execution.run_folder)), None),
    }
    sections = [
        Section("Gate", table_parts("Checks", _unlinked(checks), "check api passed message id")),
        Section(
            "Tests", table_parts("Tests", _unlinked(tests), "test result step status request error")
        ),
    ]
    title = f"{execution.job}, {row['started']}"
    return Page(title, sections, template="execution.html", values=values)


def output_file(visit: Visit) -> Download:
    return Download("output.log", _execution(visit).output().encode())


def report_file(visit: Visit) -> Download:
    if not (report := _execution(visit).report):
        raise NotFound("this execution wrote no report.")
    return Download("report.html", report.read_bytes())


def _job(visit: Visit) -> Job:
    if (name := visit.require("name")) not in visit.services.jobs.jobs:
        raise NotFound(f"the settings file names no job {name}.")
    return visit.services.jobs.jobs[name]


def _execution(visit: Visit) -> Execution:
    return visit.services.jobs.execution(_job(visit).name, visit.require("id"))


def _execution_row(visit: Visit, execution: Execution) -> Row:
    link = visit.links.to("/execution", name=execution.job, id=execution.id)
    ended_at = execution.ended_at
    return {
        "started": _shown(datetime.fromtimestamp(execution.started_at)),
        "state": execution.state,
        "gate": execution.gate,
        "summary": execution.summary,
        "trigger": execution.trigger,
        "seconds": None if ended_at is None else round(ended_at - execution.started_at),
        "chosen": ", ".join(name for names in execution.chosen.values() for name in names) or None,
        "links": {"started": link},
    }


def _unlinked(rows: list[Row]) -> list[Row]:
    """These rows are of a run that the study may not hold."""
    return [row | {"links": dict.fromkeys(row)} for row in rows]


def _is_running(execution: Execution) -> bool:
    return execution.state in ("running", "stopping")


def _has_run(execution: Execution) -> bool:
    return execution.state != "skipped"


def _is_same(source: str, folder: Path | None) -> bool:
    return folder is not None and Path(source).resolve() == folder.resolve()


def _shown(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"
