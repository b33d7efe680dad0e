-- Every request and what came back. One row per request, in no set order. Text that is not UTF-8
-- is shown with \xNN escapes.
create view interactions (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    seq,  -- The position in the run's log, from 1.
    started_at,  -- When the request began, in UTC. NULL if the log has no times.
    elapsed_s,  -- Seconds from the run's time zero to started_at.
    latency_s,  -- Seconds until the response's headers came. NULL if none did, or the log does not say.
    method,  -- The method, as sent.
    path,  -- The request target as sent, with its query.
    status,  -- The API's status, or the one that its gRPC code maps to. NULL if the API did not answer.
    outcome,  -- answered, cut (the body broke off), addon, rejected (by the proxy), refused, timeout, dropped or unfinished.
    logged_status,  -- The status in the log, even if the proxy or an addon gave it.
    error,  -- What went wrong with the exchange, or with decoding a body. Otherwise NULL.
    operation,  -- The operation matched, such as GET /pets/{id}. Without a specification it is inferred. NULL if none.
    fault_bucket,  -- The run's Jaccard bucket, from 0. NULL unless the response is a 5XX.
    fault_signature,  -- An id for what the response says, across runs and tools. NULL unless the response is a 5XX.
    request_headers,  -- Name: value lines, each ending in CRLF.
    request_body,  -- The bytes as logged. NULL if they were not kept.
    request_text,  -- The body decompressed and decoded. With descriptors, a gRPC call's messages as JSON.
    request_size,  -- The body's true size in bytes, even if it was stored cut.
    response_headers,  -- Name: value lines, each ending in CRLF. HTTP/2's trailers come last.
    response_body,  -- The bytes as logged. NULL if they were not kept.
    response_text,  -- The body decompressed and decoded. For gRPC, the messages or a failed call's status as JSON.
    response_size,  -- The body's true size in bytes, even if it was stored cut.
    fault_cause,  -- The id of the 5XX's cause; joins to fault_causes. NULL unless the response is a 5XX.
    fault_evidence,  -- What the cause was told from: server-log, response-trace or, as estimates, response-message or status.
    test,  -- The test that sent it, by the header X-Restmeter-Test or as the log names it. Otherwise NULL.
    grpc_status  -- The code that ended a gRPC call, such as 0 for OK. NULL if the API sent none.
) as
select
    api,
    tool,
    run,
    seq,
    _store.as_time(started_at) as started_at,
    elapsed_s,
    responded_at - requests.started_at as latency_s,
    _store.as_text(requests.method) as method,
    _store.as_text(requests.path) as path,
    _store.counted_status(status, outcome) as status,
    outcome,
    requests.status as logged_status,
    coalesce(error, body_problem) as error,
    operations.method || ' ' || operations.path as operation,
    _store.by_definitions(fault_bucket, restgym_bucket) as fault_bucket,
    fault_signature,
    _store.as_lines(request_headers) as request_headers,
    coalesce(request_frames, request_body) as request_body,
    coalesce(request_decoded, _store.as_text(requests.request_body)) as request_text,
    coalesce(request_frames_size, request_size) as request_size,
    _store.as_lines(response_headers) as response_headers,
    coalesce(response_frames, response_body) as response_body,
    coalesce(response_decoded, _store.as_text(requests.response_body)) as response_text,
    coalesce(response_frames_size, response_size) as response_size,
    fault_cause,
    fault_evidence,
    coalesce(test_name, _store.test_in(request_headers)) as test,
    _store.grpc_status_in(response_headers) as grpc_status
from _store.kept_requests as requests
left join _store.request_causes using (run_id, seq)
left join _store.operations
    on operations.spec_id = requests.routes_id
    and operations.operation_id = _store.by_definitions(requests.operation_id, restgym_operation_id);
