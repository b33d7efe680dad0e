-- The pairs that the selected runs' experiments skip, each with its runs that are left out for that.
-- A pair of which another experiment has runs is not among them.
with pairs as (select distinct api, unnest(skipped_tools) as tool from _store.scope)
select api, tool, coalesce(list(run order by run) filter (run is not null), []) as runs
from pairs
left join _store.skipped_runs using (api, tool)
anti join (from _store.scope anti join _store.skipped_runs using (run_id)) using (api, tool)
group by api, tool
order by api, tool;
