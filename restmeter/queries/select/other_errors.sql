-- The logged errors that are no fault. One row per API and cause, with its first sighting, or the
-- first whose request is known.
with errors as (
    select
        api, fault_cause,
        min(description) as description,
        count(*) as errors,
        count(distinct run_id) as runs,
        list_sort(list_distinct(list(distinct answer))) as statuses,
        arg_min(
            {'run_id': run_id, 'error_id': error_id},
            (seq is null, joined_by = 'unsure', tool, run, file, line, error_id)
        ) as earliest
    from _store.other_errors
    group by api, fault_cause
)
select
    errors.* exclude (earliest),
    tool as first_tool, run as first_run, seq as first_seq, file as log, line,
    run_id, seq, joined_by, frame, site, spec_id, decompressed, links, messages,
    coalesce(request_size > octet_length(request_body), false) as is_cut,
    method, path, request_headers, request_body
from errors
join _store.logged_errors on (run_id, error_id) = (earliest.run_id, earliest.error_id)
join _store.runs using (run_id)
join _store.traces using (trace_id)
join _store.trace_labels using (run_id, trace_id)
left join _store.requests using (run_id, seq)
order by errors.api, errors.errors desc, errors.fault_cause;
