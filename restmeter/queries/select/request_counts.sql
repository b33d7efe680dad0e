-- For each run, at most how many requests fit the labels that `found_requests.sql` takes. It reads
-- only the tallies. Those of causes know of no other label than the default matching's operation.
with labelled as (
    select run_id, sum(counted.requests) as requests
    from _store.counted join _store.scope using (run_id)
    left join _store.routes using (routes_id, operation_id)
    where ($operation::varchar is null or coalesce(method || ' ' || path, 'none') = $operation)
        and ($status::varchar is null or coalesce(status::varchar, 'none') like $status)
        and ($bucket::integer is null or fault_bucket = $bucket)
        and ($signature::varchar is null or fault_signature = $signature)
    group by run_id
),
caused as (
    select run_id, sum(responses) as requests
    from _store.counted_causes join _store.scope using (run_id)
    left join _store.routes using (routes_id, operation_id)
    where fault_cause = $cause
        and ($operation::varchar is null or _store.is_restgym()
            or coalesce(method || ' ' || path, 'none') = $operation)
    group by run_id
)
select
    run_id, api, tool, run, scope.requests as last_seq,
    least(labelled.requests, caused.requests)::bigint as requests,
    $cause::varchar is null or (
        coalesce($status::varchar, $bucket::varchar, $signature::varchar) is null
        and ($operation::varchar is null or not _store.is_restgym())
    ) as is_exact
from labelled join _store.scope using (run_id) left join caused using (run_id)
where list_contains($run_ids::integer[], run_id)
    and ($cause::varchar is null or caused.requests is not null)
order by api, tool, run;
