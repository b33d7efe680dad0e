-- The default curves as step functions, on both axes. A row holds from its `x` (seconds, or
-- requests) until the next row's. There are rows at the start, at each change, at the budget and
-- at the last request.
create view _store.steps as
with changed_samples as (
    select * from _store.chosen_samples where is_kept
    qualify (branch_coverage, line_coverage, method_coverage) is distinct from
        lag((branch_coverage, line_coverage, method_coverage)) over (
            partition by run_id order by position
        )
),
ends as (
    select run_id, max(last_s) as elapsed_s, sum(requests) as seq from _store.counted group by run_id
),
events as (
    select * from _store.discoveries
    union all by name
    select
        run_id, elapsed_s, from_seq as seq,
        position, branch_coverage, line_coverage, method_coverage
    from changed_samples
    union all by name
    select run_id, unnest([0, budget_s]) as elapsed_s, unnest([1, budget_requests]) as seq
    from _store.scope
    union all by name
    select * from ends
),
placed as (
    select
        *,
        case axis when 'time' then greatest(elapsed_s, 0) else greatest(seq, 1) end::double as x
    from events, (values ('time'), ('requests')) as axes (axis)
    where case axis when 'time' then elapsed_s else seq end is not null
),
so_far as (
    select distinct
        run_id, axis, x,
        count(*) filter (metric = '{count.name}') over until_here as {count.name},
        arg_max(branch_coverage, position) over until_here as branch_coverage,
        arg_max(line_coverage, position) over until_here as line_coverage,
        arg_max(method_coverage, position) over until_here as method_coverage
    from placed
    window until_here as (partition by run_id, axis order by x)
)
select
    run_id, axis, x,
    no_{count.name} + {count.name} as {count.name},
    coalesce(branch_coverage, no_branches) as branch_coverage,
    coalesce(line_coverage, no_lines) as line_coverage,
    coalesce(method_coverage, no_methods) as method_coverage
from so_far join _store.baselines using (run_id)
where axis = 'requests' or has_times;
