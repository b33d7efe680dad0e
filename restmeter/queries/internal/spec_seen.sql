-- All that the operations were seen to take and give. item_id is NULL for the undocumented.
create view _store.spec_seen as
with types as (
    select
        run_id, operation_id, first_seq, succeeded,
        unnest(['request content types', 'response content types']) as criterion,
        unnest([request_type, response_type]) as media_type
    from (
        select
            run_id, operation_id, request_type, response_type,
            min(seq) as first_seq, bool_or(succeeded) as succeeded
        from _store.spec_exchanges group by all
    )
),
statuses as materialized (
    select *, status between 200 and 299 as succeeded from _store.spec_statuses
)
select
    types.run_id, types.operation_id, types.criterion,
    -- The most specific range has it.
    arg_max(item_id, length(replace(item, '*', ''))) as item_id,
    media_type as item, min(first_seq) as first_seq, bool_or(succeeded) as succeeded
from types
left join _store.spec_documented as items
    on items.run_id = types.run_id and items.operation_id = types.operation_id
    and items.criterion = types.criterion and (media_type glob item or item = '*/*')
where media_type <> '' and not _store.is_grpc_type(media_type)
group by all
union all
select run_id, operation_id, 'status codes', item_id, status::varchar, first_seq, succeeded
from statuses
union all
select run_id, operation_id, criterion, items.item_id, item, first_seq, succeeded
from statuses join _store.spec_documented as items using (run_id, operation_id)
where criterion = 'status classes' and item = (status // 100) || 'XX'
union all from _store.spec_seen_parameters
union all from _store.spec_seen_properties
union all from _store.spec_seen_fields
union all from _store.spec_seen_flows;
