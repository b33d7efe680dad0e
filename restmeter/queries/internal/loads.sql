-- How busy the machine was during each run that says so. `own_share` is as much of that as the run
-- may have caused itself: the CPUs of its API and its tool, and one for the proxy. Both are 0 to 1.
create view _store.loads as
with numbers as (
    select run_id, subject || '/' || fact as fact, try_cast(value as double) as number
    from _store.provenance where fact in ('cpu_busy', 'cpus')
)
select
    run_id,
    any_value(number) filter (fact = 'machine/cpu_busy') as busy,
    -- Without a limit, it may be all.
    least(1, _store.share(
        any_value(number) filter (fact = 'api/cpus') + any_value(number) filter (fact = 'tool/cpus') + 1,
        any_value(number) filter (fact = 'machine/cpus')
    )) as own_share
from numbers
group by run_id
having busy is not null;
