-- The requests that matched an operation, of a specification or inferred.
select
    run_id, seq, started_at, client,
    coalesce(test_name, _store.test_in(request_headers)) as test,
    -- A step is sent with its own method, also if its operation takes any.
    if(operations.method = 'ANY', upper(_store.as_text(kept_requests.method)), operations.method)
        as method,
    operations.path as template, kept_requests.path as target,
    _store.counted_status(status, outcome) as status, outcome, body_problem,
    coalesce(strlen(request_decoded), octet_length(request_body), 0) as request_bytes,
    request_headers, request_body, request_size, response_headers, response_body, response_size
from _store.kept_requests
join (select run_id, decompressed from _store.runs) using (run_id)
join _store.routes as operations using (routes_id, operation_id)
where octet_length(coalesce(request_body, ''::blob)) >= case
    -- A body that was stored cut cannot be sent again.
    when decompressed or request_body is null then 0 else coalesce(request_size, 0)
end;
