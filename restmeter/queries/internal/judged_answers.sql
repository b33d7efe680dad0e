-- The answers that conformance judges: the API's own, and no 5XX, which is a fault already.
create view _store.judged_answers as
with answers as (
    select
        run_id, seq, requests.operation_id, status, started_at, responded_at, log_format,
        operations.path as template,
        case when requests.spec_id is null
            then _store.endpoint(requests.method, requests.path)
            else operations.method || ' ' || operations.path
        end as operation,
        _store.as_text(requests.method) as method,
        _store.as_text(requests.path) as target,
        split_part(target, '?', 1) as bare_path,
        _store.as_lines(request_headers) as request_headers,
        request_size,
        nullif(_store.as_lines(response_headers), '') as headers,  -- NULL if the log has none
        coalesce(response_size, octet_length(response_body)) as size,
        -- NULL unless the log holds all of it.
        case when outcome = 'answered' and body_problem is null
            and octet_length(response_body) >= coalesce(response_size, 0)
            then ltrim(coalesce(response_decoded, try(decode(response_body))), chr(65279))
        end as body
    from _store.kept_requests as requests
    join (select run_id, log_format from _store.scope) using (run_id)
    left join _store.operations using (spec_id, operation_id)
    where _store.api_status(status, outcome) between 200 and 499
)
select
    *,
    lower(regexp_extract(headers, '(?im)^content-type[ \t]*:[ \t]*([^;,\s]*)', 1)) as media_type,
    -- Matching forgives stray slashes, dots and semicolons. A server may route those elsewhere.
    not regexp_matches(bare_path, '(?i)[^:]//|^//|/((\.|%2e){1,2}|;[^/=]*)(/|$)') and (
        status < 300 or ends_with(bare_path, '/') = ends_with(split_part(template, '?', 1), '/')
    ) as is_surely_matched
from answers;
