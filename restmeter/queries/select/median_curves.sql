-- Each tool's quartiles over its runs, at 101 even steps up to the end of its longest run. A run
-- that ended earlier keeps its last value. $left_out lists runs as [api, tool, run], which do not
-- count, and nor do those of a skipped pair.
with points as materialized (
    select * from _store.curves anti join _store.skipped_runs using (run_id)
    where not list_contains($left_out::varchar[][], [api, tool, run])
),
runs as (
    select api, tool, axis, run_id, min(x) as first_x, max(x) as last_x from points group by all
),
spans as (
    select api, tool, axis, max(first_x) as low, max(last_x) as high from runs group by all
),
grid as (
    select distinct
        run_id, axis, case when step = 100 then high else low + (high - low) * step / 100 end as x
    from runs join spans using (api, tool, axis), range(101) as steps(step)
),
quartiles as (
    select
        api, tool, grid.axis, grid.x,
        quantile_cont({curve.name}::double, [0.25, 0.5, 0.75]) as {curve.name},
    from grid asof join points
        on grid.run_id = points.run_id and grid.axis = points.axis and grid.x >= points.x
    group by api, tool, grid.axis, grid.x
)
select api, tool, axis, list(columns(* exclude (api, tool, axis)) order by x)
from quartiles
group by api, tool, axis
order by api, tool, axis;
