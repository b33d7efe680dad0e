-- One request with its answer, as text, and in `sent` as `reproducer` takes it.
select
    api, tool, run, seq, _store.as_time(started_at) as started_at, elapsed_s,
    responded_at - requests.started_at as latency_s,
    _store.as_text(requests.method) as method, _store.as_text(requests.path) as path,
    status as logged_status, outcome, coalesce(error, body_problem) as error,
    routes.method || ' ' || routes.path as operation, fault_cause, fault_evidence,
    coalesce(test_name, _store.test_in(request_headers)) as test,
    _store.as_lines(request_headers) as request_headers,
    coalesce(request_frames, request_body) as request_body,
    coalesce(request_frames_size, request_size) as request_size,
    coalesce(request_decoded, _store.as_text(requests.request_body)) as request_text,
    _store.as_lines(response_headers) as response_headers,
    coalesce(response_frames, response_body) as response_body,
    coalesce(response_frames_size, response_size) as response_size,
    coalesce(response_decoded, _store.as_text(requests.response_body)) as response_text,
    _store.grpc_status_in(requests.response_headers) as grpc_status,
    {
        'method': requests.method, 'path': requests.path, 'request_headers': requests.request_headers,
        'request_body': requests.request_body,
        'decompressed': decompressed, 'spec_id': requests.spec_id,
        'is_cut': coalesce(
            requests.request_size > coalesce(octet_length(requests.request_body), 0), false
        )
    } as sent
from (from _store.kept_requests where run_id = $run_id and seq = $seq) as requests
join (select run_id, decompressed from _store.runs) using (run_id)
left join (from _store.request_causes where run_id = $run_id and seq = $seq) using (run_id, seq)
left join _store.routes on routes.routes_id = requests.routes_id
    and routes.operation_id = _store.by_definitions(requests.operation_id, restgym_operation_id);
