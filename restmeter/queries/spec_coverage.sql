-- How much of its specification each run tested. One row per run and criterion. The variables
-- spec_tags and spec_paths (lists) and skip_deprecated narrow it, and spec_items, to some
-- operations.
create view spec_coverage (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    criterion,  -- paths, operations, request content types, response content types, parameters, status classes, parameter values, status codes, response properties or operation flows.
    criterion_level,  -- The lowest level that needs this criterion in full, from 1 to 7.
    documented,  -- Items in the specification. NULL without one.
    tested,  -- Items that were tested. NULL if that depends on headers or bodies that were not kept.
    coverage,  -- tested over documented, from 0 to 1. NULL if unknown, or if nothing is documented.
    level  -- The run's Test Coverage Level, from 0 to 7. NULL if unknown, or if there is no operation.
) as
with counts as (
    select
        api, tool, run, criterion,
        count(*) as items,
        count(*) filter (tested) as hits,
        count(*) filter (not tested) as misses
    from main.spec_items group by all
),
criteria as (
    select
        api, tool, run, criterion, criterion_level, place_in_order,
        case when spec_id is not null then coalesce(items, 0) end as documented,
        case when coalesce(hits + misses, 0) = documented then coalesce(hits, 0) end as tested,
        coalesce(min(criterion_level) filter (misses > 0) over same_run, 8) as first_missed,
        coalesce(min(criterion_level) filter (hits < items) over same_run, 8) as first_unproven,
        sum(items) over same_run as all_items
    from _store.scope cross join _store.spec_criteria
    left join counts using (api, tool, run, criterion)
    window same_run as (partition by run_id)
)
select
    api,
    tool,
    run,
    criterion,
    criterion_level,
    documented,
    tested,
    _store.share(tested, documented) as coverage,
    case when all_items > 0 and first_missed = first_unproven then first_missed - 1 end as level
from criteria
order by api, tool, run, place_in_order;
