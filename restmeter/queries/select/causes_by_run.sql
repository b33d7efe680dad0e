-- One row per run and fault cause, with the first request that showed it. With $operation, only
-- its responses count.
select
    scope.api, scope.tool, scope.run, fault_cause, sum(responses)::bigint as responses,
    min(first_s) as first_seen_s, min(first_seq) as first_seq
from _store.counted_causes join _store.scope using (run_id)
left join _store.routes using (routes_id, operation_id)
where $operation::varchar is null or method || ' ' || path = $operation
group by all
order by api, first_seen_s, first_seq, tool, run;
