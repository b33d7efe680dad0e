-- The logged errors of the selected runs with their labels and requests, also those that a rule
-- ignores. Under a cut, an error that neither a request nor a time places is left out.
create view _store.kept_errors as
select
    logged_errors.*, scope.api, scope.tool, scope.run, logged_at - origin as elapsed_s,
    fault_cause, description, exception, frame, operation_id,
    _store.api_status(status, outcome) as answer,
    coalesce(answer between 500 and 599, false) as is_fault
from _store.logged_errors
join _store.scope using (run_id)
left join _store.trace_labels using (run_id, trace_id)
left join _store.requests using (run_id, seq)
where (_store.until_s() is null or coalesce(started_at, logged_at) - origin <= _store.until_s())
    and (_store.max_requests() is null or seq <= budget_requests);
