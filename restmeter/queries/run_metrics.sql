-- What `restmeter metrics` prints. One row per run, including runs that sent nothing. Areas are in
-- value x seconds, or value x requests under a request budget.
create view run_metrics (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    {metric.name},  -- {metric.meaning}
    definitions,  -- default or restgym.
    budget_s,  -- The time budget in seconds. NULL under a request budget.
    budget_requests,  -- The request budget. NULL under a time budget.
    {later.name},  -- {later.meaning}
) as
with areas as (
    select * from _store.areas where not _store.is_restgym()
    union all by name
    select * from _store.restgym_areas where _store.is_restgym()
),
sizes as (
    select spec_id, count(operation_id) as operations_total
    from _store.specs left join _store.operations using (spec_id)
    group by spec_id
)
select
    api,
    tool,
    run,
    {metric.name},
    _store.definitions() as definitions,
    budget_s,
    budget_requests,
    {later.name},
from (select * exclude (requests) from _store.scope)
join _store.readings using (run_id)
left join areas using (run_id)
left join sizes using (spec_id)
order by api, tool, run;
