-- The samples of the selected runs, and whether a cut by time or by count keeps each.
create view _store.placed_samples as
select
    samples.*,
    taken_at - origin as elapsed_s,
    -- A dump that is known to follow request n shows what n did. One that is placed by its time
    -- alone may have caught n halfway, and counts from the next.
    requests_before + (requests_answered is null and is_final is not true)::int as from_seq,
    (_store.until_s() is null or taken_at - origin <= _store.until_s())
        and (budget_requests is null or from_seq <= budget_requests) as is_kept
from _store.samples join _store.scope using (run_id);
