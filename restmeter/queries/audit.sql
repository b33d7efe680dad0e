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
with checks (name, severity) as (
    values
        ('{check.name}', '{check.severity}'),
),
findings as (
    select
        run_id, message,
        coalesce(checks.name, 'other') as name,
        coalesce(checks.severity, 'warning') as usual_severity
    from _store.audit_findings left join checks on code = checks.name
)
select
    api,
    tool,
    run,
    case
        when list_contains(getvariable('check_error')::varchar[], name) then 'error'
        when list_contains(getvariable('check_warning')::varchar[], name) then 'warning'
        else usual_severity
    end as severity,
    name as "check",
    message
from findings join _store.runs using (run_id)
where list_contains(getvariable('check_off')::varchar[], name) is not true
order by all;
