-- The tests of a replay with --per-request, and the operations that each covered, and had
-- refused or failed.
select
    test,
    list(distinct test_digest) as digests,
    coalesce(list(distinct operation) filter (status between 200 and 299 and operation is not null), [])
        as covered,
    coalesce(list(distinct endpoint) filter (coalesce(status, 500) >= 400), []) as refused,
    bool_or(coalesce(status, 500) >= 500) as has_failed
from _store.traced_requests
where test is not null
group by test;
