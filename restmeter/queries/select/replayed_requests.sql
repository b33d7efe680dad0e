-- Every request that was meant for the API, run by run, in the order of the log.
with chosen as (
    select api, tool, run, run_id, seq, routes_id from _store.kept_requests
    where outcome is distinct from 'rejected'
)
select
    concat(chosen.tool, '/', chosen.run, ' #', seq) as name,
    operations.method || ' ' || operations.path as operation,
    decompressed, requests.method, requests.path, request_headers,
    coalesce(request_frames, request_body) as request_body,
    coalesce(
        coalesce(request_frames_size, request_size)
            > coalesce(octet_length(coalesce(request_frames, request_body)), 0),
        false
    ) as is_cut,
    outcome, _store.grpc_status_in(response_headers) as grpc_status
from chosen
join _store.requests using (run_id, seq)
join _store.runs using (run_id)
left join _store.routes as operations
    on operations.routes_id = chosen.routes_id and operations.operation_id = requests.operation_id
order by chosen.tool, chosen.run, seq;
