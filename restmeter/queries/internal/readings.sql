-- The values that a run reports. They are its totals, except under RESTgym's request budget: that
-- reads the point at the budget or, where there is no such point, the run's last one.
create view _store.readings as
with points as (
    select run_id, seq as requests, points.* exclude (run_id, seq, started_at, elapsed_s)
    from _store.restgym_points as points join _store.scope using (run_id)
    where _store.is_restgym() and _store.max_requests() is not null
    qualify row_number() over (partition by run_id order by seq = budget_requests desc, seq desc) = 1
)
select * from _store.totals anti join points using (run_id)
union all by name
select * from points;
