-- One row per run: what it was measured with, and the operations that it covered and missed.
with reach as (
    select
        api, tool, run,
        list(operation order by operation) filter (covered) as covered,
        list(operation order by operation) filter (not covered) as missed
    from main.operations where not inferred group by all
),
-- A suite without a specification names no operations, so its requests tell which it means.
meant as (
    select run_id, list(distinct operations.method || ' ' || operations.path) as operations
    from _store.requests
    join (from _store.scope where expected_operations is not null) using (run_id)
    join _store.operations using (spec_id, operation_id)
    where list_contains(expected_operations, _store.endpoint(requests.method, requests.path))
        or list_contains(
            expected_operations,
            _store.as_text(requests.method) || ' ' || split_part(_store.as_text(requests.path), '?', 1)
        )
    group by run_id
)
select
    api, tool, run, title, definitions, signature_version, signature_rules,
    build_id is not null as has_lines,
    case when expected_operations is not null then
        list_concat(expected_operations, meant.operations)
    end as expected_operations,
    run_metrics.requests,
    run_metrics.requests - unanswered as answered,
    coalesce(covered, []) as covered,
    coalesce(missed, []) as missed
from main.run_metrics
join _store.scope using (api, tool, run)
left join _store.specs using (spec_id)
left join _store.samplings using (run_id)
left join meant using (run_id)
left join reach using (api, tool, run)
order by api, tool, run;
