-- The logged errors of the run $1 that a cut leaves in, also those that a rule ignores. Only a trace
-- that names no type needs its messages.
select
    seq, errors.joined_by, logged_at, trace_id, reasons.seq is not null as is_reason,
    if(exception is null and frame is not null, messages, null) as messages
from _store.logged_errors as errors
join _store.scope using (run_id)
left join _store.trace_labels using (run_id, trace_id)
left join _store.requests using (run_id, seq)
left join _store.reasons using (run_id, seq, error_id)
where run_id = $1
    and (_store.until_s() is null or coalesce(started_at, logged_at) - origin <= _store.until_s())
    and (_store.max_requests() is null or seq <= budget_requests)
order by error_id;
