-- The facts of each run's provenance that other runs should share. One row for each fact and each
-- set of runs that it is compared among: a NULL `among_api` or `among_tool` stands for any.
create view _store.setup_traits as
with facts as (
    select
        run_id, api, tool, subject, fact, value,
        subject = 'tool' and fact in ('cpus', 'memory_gb', 'gpu') as is_tools_share
    from _store.provenance join _store.scope using (run_id)
    -- The others differ by design, or are judged by a rule of their own.
    where fact not in (
        'ran', 'seed', 'experiment_seed', 'changed_during_run', 'cpu_busy', 'load_average'
    )
)
select
    run_id, subject, fact, value,
    case when subject <> 'tool' or fact = 'command' then api end as among_api,
    case when subject = 'tool' then tool end as among_tool
from facts
union all
select run_id, subject, fact, value, api, null from facts where is_tools_share;
