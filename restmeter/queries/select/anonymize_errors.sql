-- The logged errors of the run $1 that a cut leaves in, also those that a rule ignores. Only a trace
-- that names no type needs its messages.
select
    seq, errors.joined_by, logged_at, trace_id, reasons.seq is not null as is_reason,
    if(exception is null and frame is not null, messages, null) as messages
from _store.kept_errors as errors
left join _store.reasons using (run_id, seq, error_id)
where run_id = $1
order by error_id;
