-- How many of the runs' causes are estimates. One row for each tool that has any.
with runs as (
    select
        tool,
        max(value) filter (metric = 'fault_causes') as causes,
        max(value) filter (metric = 'estimated_causes') as estimated
    from run_values
    where list_contains($tools::varchar[], tool)
    group by api, tool, run
)
select tool, sum(causes)::bigint as causes, sum(estimated)::bigint as estimated
from runs
where runs.causes is not null
group by tool
having sum(runs.estimated) > 0
order by tool;
