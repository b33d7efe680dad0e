-- One row per run: what it was measured with, and the operations that it covered and missed.
with reach as (
    select
        api, tool, run,
        list(operation order by operation) filter (covered) as covered,
        list(operation order by operation) filter (not covered) as missed
    from main.operations group by all
)
select
    api, tool, run, title, definitions, signature_version, signature_rules, expected_operations,
    run_metrics.requests,
    run_metrics.requests - unanswered as answered,
    coalesce(covered, []) as covered,
    coalesce(missed, []) as missed
from main.run_metrics
join _store.scope using (api, tool, run)
left join _store.specs using (spec_id)
left join reach using (api, tool, run)
order by api, tool, run;
