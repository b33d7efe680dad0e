-- What the specification documents, tested or not. One row per run and item. Any status from the
-- API counts, and requests are matched by the default definitions.
create view spec_items (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    criterion,  -- One of the ten in spec_coverage.
    operation,  -- The operation that documents the item. NULL for a path.
    item,  -- Such as /pets, query sort=asc, application/json, 4XX or 200 owner.name.
    tested,  -- Whether it was seen. NULL if it may be in a header or body that was not kept.
    first_seq  -- The position of the first request seen to test it. NULL if none was.
) as
with operations as materialized (
    from _store.spec_operations
    left join (
        select run_id, operation_id, min(seq) as first_seq from _store.spec_exchanges group by all
    ) using (run_id, operation_id)
),
seen as (select run_id, item_id, min(first_seq) as first_seq from _store.spec_seen group by all),
items as (
    select
        api, tool, run, 'paths' as criterion, null as operation, path as item,
        min(first_seq) as first_seq, false as hidden, min(operation_id) as position
    from operations group by api, tool, run, path
    union all
    select api, tool, run, 'operations', operation, operation, first_seq, false, operation_id
    from operations
    union all
    select
        api, tool, run, criterion, operation, item,
        seen.first_seq, hidden.item_id is not null, item_id
    from _store.spec_documented
    join operations using (run_id, operation_id)
    left join seen using (run_id, item_id)
    left join _store.spec_hidden as hidden using (run_id, item_id)
)
select
    api,
    tool,
    run,
    criterion,
    operation,
    item,
    case when first_seq is not null then true when not hidden then false end as tested,
    first_seq
from items join _store.spec_criteria using (criterion)
order by api, tool, run, place_in_order, position;
