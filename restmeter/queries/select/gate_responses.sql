-- The distinct 5XX exchanges of the API $api that have one of the $signatures.
select distinct
    fault_signature, decompressed, status, requests.method, requests.path,
    operations.method || ' ' || operations.path as operation,
    request_headers, request_body, response_headers, response_body
from _store.kept_requests as requests
join (select run_id, decompressed from _store.runs) using (run_id)
left join _store.operations using (spec_id, operation_id)
where api = $api and list_contains($signatures, fault_signature);
