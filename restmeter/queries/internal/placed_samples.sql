-- The samples of the selected runs, and whether a cut by time or by count keeps each.
create view _store.placed_samples as
select
    samples.*,
    taken_at - origin as elapsed_s,
    (_store.until_s() is null or taken_at - origin <= _store.until_s())
        and (budget_requests is null or requests_before < budget_requests) as is_kept
from _store.samples join _store.scope using (run_id);
