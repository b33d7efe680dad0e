-- The curves under the chosen definitions, on both axes.
create view _store.curves as
with points as (
    select * from _store.steps where not _store.is_restgym()
    union all by name
    -- RESTgym's definitions have only these curves. Any other is NULL under them.
    select
        run_id, unnest(['time', 'requests']) as axis, unnest([elapsed_s, seq]) as x,
        operations_covered, unique_faults, branch_coverage, line_coverage, method_coverage
    from _store.restgym_points join _store.scope using (run_id)
    where _store.is_restgym() and coalesce(seq <= budget_requests, true)
)
select api, tool, run, points.* from points join _store.scope using (run_id) where x is not null;
