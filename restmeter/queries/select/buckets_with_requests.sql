-- The view `faults`, each row with the request that opened its bucket.
select faults.*, spec_id, decompressed, path, request_headers, request_body
from main.faults
join _store.runs using (api, tool, run)
join _store.requests on requests.run_id = runs.run_id and requests.seq = faults.first_seq
order by api, tool, run, faults.fault_bucket;
