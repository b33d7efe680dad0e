-- The responses that go into the runs' Jaccard buckets.
select run_id, seq, response_headers, response_body
from _store.kept_requests
where _store.by_definitions(fault_bucket, restgym_bucket) is not null;
