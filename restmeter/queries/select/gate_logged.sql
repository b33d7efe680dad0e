-- The rows of gate_traces for the logged errors that are no fault. One that no request is known for,
-- and whose cause also gave a 5XX, is taken to be of such a response.
with errors as (
    select
        run_id, trace_id, messages, seq, operation_id, error_id,
        seq is not null and joined_by <> 'unsure' as is_sure
    from _store.other_errors
    where seq is not null or (run_id, fault_cause) not in (
        select (run_id, fault_cause) from _store.counted_causes
    )
),
chosen as (
    select
        run_id, trace_id, is_sure, arg_min_null(seq, error_id) as seq,
        arg_min(messages, error_id) as messages, count(*) as times
    from errors
    group by run_id, trace_id, operation_id, is_sure, errors.messages[-1]
    qualify row_number() over (
        partition by run_id, trace_id, operation_id, is_sure order by count(*) desc, min(error_id)
    ) <= 20
)
select
    api, run_id, fault_cause, description, site, is_sure, times, links, messages,
    operations.method || ' ' || operations.path as operation,
    decompressed, status, requests.method, requests.path,
    request_headers, request_body, null::blob as response_headers, null::blob as response_body
from chosen
join _store.trace_labels using (run_id, trace_id)
join _store.traces using (trace_id)
join _store.runs using (run_id)
left join _store.requests using (run_id, seq)
left join _store.operations using (spec_id, operation_id)
order by api, tool, run, trace_id, seq;
