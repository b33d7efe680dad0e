-- The traces behind the 5XX responses. For each group of like responses and each logged trace, one
-- exchange for each of its commonest messages or bodies.
with traced as (
    select
        run_id, label_id, seq, evidence = 'response-trace' as is_in_body,
        if(is_in_body, null, trace_id) as trace_id,
        if(is_in_body, null, messages) as messages,
        if(is_in_body, hash(response_body), hash(messages[-1])) as wording
    from _store.kept_failures
    join _store.counted_causes using (run_id, label_id)
    join _store.requests using (run_id, seq)
    left join _store.reasons using (run_id, seq)
    left join (select run_id, error_id, trace_id, messages from _store.logged_errors)
        using (run_id, error_id)
    -- A trace without frames is all that there is of a cause that took no other's frame.
    where is_traced or (trace_id is not null and frame is null and exception is not null)
),
chosen as (
    select
        run_id, label_id, trace_id, min(seq) as seq, arg_min(messages, seq) as messages,
        count(*) as times
    from traced
    group by run_id, label_id, trace_id, wording
    qualify row_number() over (
        partition by run_id, label_id, trace_id order by count(*) desc, min(seq)
    ) <= 20
)
select
    runs.api, run_id, fault_cause, description, site, not is_estimate as is_sure, times, links, messages,
    operations.method || ' ' || operations.path as operation,
    decompressed, status, requests.method, requests.path,
    request_headers, request_body, response_headers, response_body
from chosen
join (select * exclude (api, operation_id) from _store.counted_causes) using (run_id, label_id)
join _store.requests using (run_id, seq)
join _store.runs using (run_id)
left join _store.traces using (trace_id)
left join _store.operations using (spec_id, operation_id)
order by runs.api, tool, run, seq;
