-- The requests that succeeded or were refused for their credentials, those that may have failed
-- only because the same request had just succeeded, and each 404 that may hide what others are shown.
-- Only a success has its bodies and its response.
select
    run_id, seq, status, route,
    operations.method || ' ' || operations.path as operation,
    _store.as_text(requests.method) as method,
    _store.as_text(requests.path) as target,
    request_headers,
    case when status < 300 then request_body end as request_body,
    case when status < 300 then response_headers end as response_headers,
    case when status < 300 then response_body end as response_body,
    body_problem,
    outcome = 'cut' or body_problem is not null or coalesce(
        coalesce(octet_length(response_body), 0) < response_size, response_body is null
    ) as is_cut
from _store.kept_requests as requests
left join _store.operations using (spec_id, operation_id)
where requests.method is not null and requests.path is not null and (
    _store.api_status(status, outcome) between 200 and 299
    or _store.api_status(status, outcome) in (401, 403, 409)
    or _store.api_status(status, outcome) in (404, 410) and requests.method = 'DELETE'
    or _store.api_status(status, outcome) = 404 and (run_id, requests.path) in (
        select (run_id, path) from _store.kept_requests where status between 200 and 299
    )
);
