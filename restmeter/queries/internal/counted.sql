-- The kept requests grouped by status and labels, under the chosen definitions. Without a cut the
-- stored tallies are that grouping already.
create view _store.counted as
with tallies as (
    select * from _store.tallies where not _store.is_cut()
    union all
    select
        run_id, status, outcome,
        operation_id, restgym_operation_id, fault_bucket, restgym_bucket, fault_signature,
        count(*), min(seq), min(started_at), max(started_at), _store.is_reflection(path)
    from _store.kept_requests where _store.is_cut()
    group by all
)
select
    run_id,
    _store.counted_status(status, outcome) as status,
    _store.by_definitions(operation_id, restgym_operation_id) as operation_id,
    _store.by_definitions(fault_bucket, restgym_bucket) as fault_bucket,
    fault_signature,
    is_reflection,
    tallies.requests,
    first_seq,
    first_at - origin as first_s,
    last_at - origin as last_s
from tallies join _store.scope using (run_id);
