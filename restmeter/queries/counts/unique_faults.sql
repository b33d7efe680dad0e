-- One row for each fault bucket of a run, at its first response.
create view _store.unique_faults as
select run_id, min(first_s) as elapsed_s, min(first_seq) as seq
from _store.counted
where fault_bucket is not null
group by run_id, fault_bucket;
