-- One row for each operation that a run covered, at its first 2XX.
create view _store.operations_covered as
select run_id, min(first_s) as elapsed_s, min(first_seq) as seq
from _store.counted
where operation_id is not null and status between 200 and 299
group by run_id, operation_id;
