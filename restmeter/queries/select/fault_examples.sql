-- For each API and signature, its smallest request, and the smallest few whose response seems to
-- name a source line. Requests that the log holds whole come first.
with sized as (
    select
        api, fault_signature, run_id, seq, tool, run, routes_id, operation_id,
        coalesce(request_size > octet_length(request_body), false) as is_cut,
        coalesce(octet_length(path), 0) + coalesce(octet_length(request_body), 0) as size,
        octet_length(request_headers) as headers_size,
        regexp_matches(
            coalesce(response_decoded, _store.as_text(response_body), ''),
            '\.[a-z]{1,6}:\d|[,:] ?line \d|   at '
        ) as names_line
    from _store.kept_requests
    where fault_signature is not null
),
chosen as (
    select
        run_id, seq, is_cut, names_line, row_number() over smallest as place,
        operations.method || ' ' || operations.path as operation
    from sized left join _store.routes as operations using (routes_id, operation_id)
    window smallest as (
        partition by api, fault_signature order by is_cut, size, headers_size, tool, run, seq
    )
    qualify place = 1 or (names_line and sum(names_line::int) over smallest <= 5)
)
select
    api, fault_signature, spec_id, decompressed, is_cut, operation,
    method, path, request_headers, request_body, response_headers, response_body
from chosen
join _store.requests using (run_id, seq)
join _store.runs using (run_id)
order by api, fault_signature, place;
