-- The exact areas under the default curves: by request under a request budget, else by time.
create view _store.areas as
with limits as (
    select
        run_id,
        case when budget_requests is null then 'time' else 'requests' end as axis,
        -- Request n is the stretch from n to n + 1. A run without requests has no span.
        coalesce(budget_requests + 1, budget_s, 0) as stop
    from _store.scope
),
stretches as (
    select
        *,
        greatest(least(lead(x) over (partition by run_id order by x), stop) - x, 0) as width
    from _store.steps join limits using (run_id, axis)
)
select
    run_id,
    -- Summed in order, so that the last digit is the same on every machine.
    sum({curve.name} * width order by x) as {curve.area},
from stretches
group by run_id;
