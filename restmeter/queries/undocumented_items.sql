-- What was seen in answered requests but is not in the specification. One row per run and item.
-- Headers and cookies are left out, and so is all that lies inside an undocumented property.
create view undocumented_items (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    criterion,  -- The criterion of spec_coverage that it would belong to.
    operation,  -- The operation that it was seen with. NULL for a request that fits none.
    item,  -- Such as GET /health, query debug, query sort=up, text/html, 500 or 200 owner.age.
    with_2xx,  -- Whether it was ever seen with a 2XX: a sign that the API knows it.
    first_seq  -- The position of the first request that showed it.
) as
with items as (
    select
        api, tool, run, criterion, operation, operation_id, item,
        bool_or(succeeded) as with_2xx, min(first_seq) as first_seq
    from _store.spec_seen join _store.spec_operations using (run_id, operation_id)
    where item_id is null
    group by all
    union all
    select
        api, tool, run, 'operations', null, null,
        _store.as_text(method) || ' ' || split_part(_store.as_text(path), '?', 1),
        bool_or(status between 200 and 299), min(seq)
    from _store.kept_requests
    where spec_id is not null and operation_id is null and not _store.is_reflection(path)
        and _store.api_status(status, outcome) is not null
        and getvariable('spec_tags') is null and getvariable('spec_paths') is null
    group by all
)
select api, tool, run, criterion, operation, item, with_2xx, first_seq
from items join _store.spec_criteria using (criterion)
order by api, tool, run, place_in_order, operation_id, with_2xx desc, first_seq, item;
