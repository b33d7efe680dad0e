-- One run's 5XX responses by bucket, and then by signature.
select
    fault_bucket, fault_signature, sum(requests)::bigint as responses, min(first_seq) as first_seq
from _store.counted where run_id = $run_id
group by grouping sets ((fault_bucket), (fault_signature))
having fault_bucket is not null or fault_signature is not null
order by fault_bucket, responses desc, fault_signature;
