-- What is wrong with the runs. One row per finding, and none for a sound run. It reads whole
-- logs, whatever the cut and the definitions.
create view audit (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    severity,  -- error: do not use the run's numbers. warning: look before you do.
    "check",  -- The name of the check, as in docs/audit.md. In SQL, write it in double quotes.
    message  -- What was found, in words.
) as
select
    api,
    tool,
    run,
    _store.severity(name, usual_severity) as severity,
    name as "check",
    message
from _store.findings join _store.runs using (run_id)
where severity <> 'off'
order by all;
