-- The responses of one run that go into its Jaccard buckets, in order.
select response_headers, response_body
from _store.kept_requests
where run_id = $run_id and _store.by_definitions(fault_bucket, restgym_bucket) is not null
order by seq;
