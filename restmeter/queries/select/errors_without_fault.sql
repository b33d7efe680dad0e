-- The errors that were logged for no 5XX. One row per API and cause, with its first sighting, or
-- the first whose request is known.
with errors as (
    select
        api, fault_cause,
        min(description) as description,
        count(*) as errors,
        count(distinct (tool, run)) as runs,
        list_sort(list_distinct(list(distinct status))) as statuses,
        arg_min(
            {'tool': tool, 'run': run, 'seq': seq, 'log': log, 'line': line},
            (seq is null, tool, run, log, line)
        ) as earliest
    from main.logged_errors
    where not is_fault
    group by api, fault_cause
)
select
    errors.* exclude (earliest),
    tool as first_tool, run as first_run, earliest.seq as first_seq, earliest.log, earliest.line,
    frame, site, spec_id, decompressed, links, messages,
    coalesce(request_size > octet_length(request_body), false) as is_cut,
    method, path, request_headers, request_body
from errors
join _store.runs on (runs.api, tool, run) = (errors.api, earliest.tool, earliest.run)
join (
    select distinct on (run_id, file, line) run_id, file, line, trace_id, messages
    from _store.logged_errors order by run_id, file, line, error_id
) as logged on (logged.run_id, file, logged.line) = (runs.run_id, earliest.log, earliest.line)
join _store.traces using (trace_id)
join _store.trace_labels on (trace_labels.run_id, trace_labels.trace_id) = (runs.run_id, traces.trace_id)
left join _store.requests on (requests.run_id, requests.seq) = (runs.run_id, earliest.seq)
order by errors.api, errors.errors desc, errors.fault_cause;
