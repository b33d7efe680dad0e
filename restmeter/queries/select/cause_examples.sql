-- For each API and cause, its smallest request, with the response and what the server logged.
-- Requests with a sure trace come first, and then those that the log holds whole.
with sizes as materialized (
    select
        run_id, seq, octet_length(request_headers) as headers_size,
        coalesce(request_size > octet_length(request_body), false) as is_cut,
        coalesce(octet_length(path), 0) + coalesce(octet_length(request_body), 0) as size
    from _store.requests where status >= 500
),
chosen as materialized (
    select api, fault_cause, run_id, seq, evidence, is_cut
    from _store.kept_failures
    join _store.verdicts using (run_id, label_id)
    join sizes using (run_id, seq)
    join (select run_id, tool, run from _store.scope) using (run_id)
    where fault_cause is not null
    qualify row_number() over (
        partition by api, fault_cause
        order by is_estimate, not is_traced, is_cut, size, headers_size, tool, run, seq
    ) = 1
),
-- Apart, and only of the chosen runs, since DuckDB might else hold every request in memory.
examples as materialized (
    from _store.requests semi join chosen using (run_id, seq) where status >= 500
)
select
    chosen.api, fault_cause, run_id, seq, joined_by, spec_id, decompressed, is_cut, messages, status,
    if(evidence = 'response-trace', null, links) as links,
    method, path, request_headers, request_body, response_headers, response_body
from chosen
join examples using (run_id, seq)
join _store.runs using (run_id)
left join _store.reasons using (run_id, seq)
left join (select run_id, error_id, trace_id, messages from _store.logged_errors) using (run_id, error_id)
left join _store.traces using (trace_id);
