-- The view `conformance`, each row with its first request.
select
    conformance.*, status, coalesce(request_size > octet_length(request_body), false) as is_cut,
    spec_id, decompressed, method, path, request_headers, request_body
from main.conformance
join _store.runs using (api, tool, run)
join _store.requests on requests.run_id = runs.run_id and requests.seq = conformance.first_seq
order by api, tool, run, operation, field, kind;
