-- The flows that were followed: a POST to a collection, then a request to that same collection or
-- to a member of it.
create view _store.spec_seen_flows as
with flows as materialized (from _store.spec_documented where criterion = 'operation flows'),
exchanges as not materialized (
    select
        run_id, operation_id, seq, succeeded,
        case when ignore_case then lower(path) else path end as path
    from _store.spec_exchanges join (select run_id, ignore_case from _store.runs) using (run_id)
),
creates as (
    select run_id, operation_id as creator_id, path as collection, min(seq) as created_seq
    from exchanges
    where (run_id, operation_id) in (select (run_id, creator_id) from flows)
    group by all
),
followers as (
    select
        run_id, operation_id, item_id, item, creator_id, seq, succeeded,
        case when step = 'list' then path else regexp_replace(path, '/[^/]*$', '') end as collection
    from exchanges join flows using (run_id, operation_id)
)
select
    run_id, operation_id, 'operation flows' as criterion, item_id, item,
    min(seq) as first_seq, bool_or(succeeded) as succeeded
from followers join creates using (run_id, creator_id, collection)
where seq > created_seq
group by all;
