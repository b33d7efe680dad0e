-- The stored items of each run's selected operations. A flow needs both of its operations.
create view _store.spec_documented as
select run_id, items.*
from _store.spec_operations join _store.spec_items as items using (spec_id, operation_id)
where creator_id is null
    or (run_id, creator_id) in (select (run_id, operation_id) from _store.spec_operations);
