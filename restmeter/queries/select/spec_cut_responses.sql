-- The responses whose schemas hold more properties than are counted, for each API that has some.
select api, count(distinct (operation, place)) as responses,
    arg_min(operation || ' ' || place, item_id) as example
from _store.spec_documented join _store.spec_operations using (run_id, operation_id)
where criterion is null and item = 'further properties'
group by api
order by api;
