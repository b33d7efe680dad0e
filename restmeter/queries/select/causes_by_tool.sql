-- How many of a tool's runs found each fault cause. One row per API, cause and tool that has runs on
-- the API. $left_out lists runs as [api, tool, run], which do not count, nor do skipped ones.
with kept as (
    select run_id, api, tool from _store.scope anti join _store.skipped_runs using (run_id)
    where not list_contains($left_out::varchar[][], [api, tool, run])
),
found as (
    select
        kept.api, kept.tool, fault_cause, count(distinct run_id) as finding,
        bool_and(is_estimate) as is_estimate
    from _store.counted_causes join kept using (run_id)
    group by all
),
causes as (select api, fault_cause, bool_and(is_estimate) as is_estimate from found group by all),
tools as (select api, tool, count(*) as runs from kept group by all)
select
    api,
    fault_cause,
    causes.is_estimate,
    tool,
    runs,
    coalesce(finding, 0) as finding,
    count(finding) over (partition by api, tool) as causes_of_tool
from causes join tools using (api) left join found using (api, tool, fault_cause)
order by api, sum(finding) over (partition by api, fault_cause) desc, fault_cause, tool;
