-- Each tool's values on each API and metric, with a reason where there are none. A pair that the
-- experiment skips has no row.
select
    api,
    metric,
    tool,
    count(value) as runs,
    median(value) as median,
    list(value order by value) filter (value is not null) as sample,
    case when count(run) = 0 then 'no runs' when count(value) = 0 then 'not measured' end as note
from unnest($apis::varchar[]) as apis(api)
cross join unnest($wanted::varchar[]) as metrics(metric)
cross join unnest($tools::varchar[]) as tools(tool)
left join run_values using (api, metric, tool)
anti join skipped using (api, tool)
group by api, metric, tool
order by api, list_position($wanted::varchar[], metric), tool;
