-- As the view `fault_causes`, for the runs $run_ids. With $operation, only its responses count.
select
    scope.api, fault_cause, min(description) as description,
    arg_min(evidence, list_position(
        ['server-log', 'response-trace', 'response-message', 'status'], evidence
    )) as evidence,
    bool_and(is_estimate) as estimated,
    sum(responses)::bigint as responses, count(distinct run_id) as runs,
    string_agg(distinct scope.tool, ', ' order by scope.tool) as tools,
    min(first_s) as first_seen_s
from _store.counted_causes join _store.scope using (run_id)
left join _store.routes using (routes_id, operation_id)
where list_contains($run_ids::integer[], run_id)
    and ($operation::varchar is null or method || ' ' || path = $operation)
group by scope.api, fault_cause
order by api, responses desc, fault_cause;
