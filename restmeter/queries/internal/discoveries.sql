-- One row for each operation that a run covered and each fault that it found, at its first
-- sighting. A log need not be in time order, so the time and the position are found separately.
create view _store.discoveries as
select run_id, 1 as operations, 0 as faults, min(first_s) as elapsed_s, min(first_seq) as seq
from _store.counted
where operation_id is not null and status between 200 and 299
group by run_id, operation_id
union all
select run_id, 0, 1, min(first_s), min(first_seq)
from _store.counted
where fault_bucket is not null
group by run_id, fault_bucket;
