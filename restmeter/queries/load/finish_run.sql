-- Derives what the views need from the rows just stored for the run in the variable `loading`.
delete from _store.tallies where run_id = getvariable('loading');

insert into _store.tallies
select
    run_id, status, outcome,
    operation_id, restgym_operation_id, fault_bucket, restgym_bucket, fault_signature,
    count(*), min(seq), min(started_at), max(started_at),
    -- The twin of _store.is_reflection, which does not exist yet.
    coalesce(path >= '/grpc.reflection.' and path < '/grpc.reflection/', false)
from _store.requests
where run_id = getvariable('loading')
group by all;

update _store.runs
set requests = totals.requests, first_request_at = totals.first_at, last_request_at = totals.last_at
from (
    select coalesce(sum(requests), 0) as requests, min(first_at) as first_at, max(last_at) as last_at
    from _store.tallies where run_id = getvariable('loading')
) as totals
where run_id = getvariable('loading');

update _store.cause_labels
set responses = totals.responses, first_seq = totals.first_seq, first_at = totals.first_at
from (
    select label_id, count(*) as responses, min(seq) as first_seq, min(started_at) as first_at
    from _store.failures where run_id = getvariable('loading') group by label_id
) as totals
where run_id = getvariable('loading') and cause_labels.label_id = totals.label_id;
