-- One row for each fault cause of a run, at its first response.
create view _store.fault_causes as
select run_id, min(first_s) as elapsed_s, min(first_seq) as seq, bool_and(is_estimate) as is_estimate
from _store.counted_causes
group by run_id, fault_cause;
