-- Each status that an operation gave, with the response that documents it: its own code, else its
-- range, else `default`.
create view _store.spec_statuses as
with seen as (
    select run_id, operation_id, status, min(seq) as first_seq
    from _store.spec_exchanges group by all
)
select
    seen.*,
    -- Digits sort before X, and X before d.
    arg_min(item_id, item) as item_id,
    min(item) as response
from seen
left join _store.spec_documented as codes
    on (codes.run_id, codes.operation_id) = (seen.run_id, seen.operation_id)
    and criterion = 'status codes'
    and item in (status::varchar, (status // 100) || 'XX', 'default')
group by all;
