-- What the method says of each run. A fact that no runner recorded is NULL.
with recorded as (
    select
        api, tool, run,
        min(value) filter (subject = 'api' and fact = 'version') as api_version,
        min(value) filter (subject = 'tool' and fact = 'version') as tool_version,
        min(value) filter (subject = 'machine' and fact = 'host') as host,
        min(value) filter (subject = 'machine' and fact = 'processor') as processor,
        min(value) filter (subject = 'machine' and fact = 'cpus') as cpus,
        min(value) filter (subject = 'machine' and fact = 'memory_gb') as memory_gb,
        min(value) filter (subject = 'machine' and fact = 'system') as system,
        min(value) filter (subject = 'machine' and fact = 'engine') as engine
    from main.provenance
    group by all
)
select
    api, tool, run, recorded_budget_s, given_budget_s,
    run_id in (select run_id from _store.skipped_runs) as is_skipped,
    recorded.* exclude (api, tool, run)
from _store.scope left join recorded using (api, tool, run)
order by api, tool, run;
